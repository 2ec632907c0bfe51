/* Structures as CHARMM, VMD, GROMACS, Maestro and OpenMM write them. Every atom must have its
 * element. */
#pragma once

#include "chem/structure.h"

/* A copy with each residue's atoms together, with caps as residues, and with Amber's names for
 * residues and heavy atoms. */
Structure *foreign_names_translate(const Structure *given);

/* By atom: for a hydrogen, the nearest heavy atom of its residue, if one is near; else -1. */
int *hydrogen_parents(const Structure *structure);
