/* Gives a structure the names and chain ends by which tleap picks the right templates. Every atom
 * must have its element. */
#pragma once

#include "chem/structure.h"

/* Letter case, and the names of waters and terminal residues. */
void amber_spell_names(Structure *structure);

/* Ends a chain wherever a residue is not bonded to the next. */
void amber_end_chains(Structure *structure);

/* Names both partners of each disulfide CYX. Returns the pairs of residues, counted from 0, as a
 * GArray of Edge. */
GArray *amber_find_disulfides(Structure *structure);

/* Gives new names to the atoms of one residue whose own repeat, do not fit a PDB file or hold odd
 * characters. Returns how many. */
int amber_make_names_unique(Structure *structure, int start, int end);
