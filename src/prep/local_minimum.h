/* Relaxes a few atoms that were built, in the force field of their surroundings. */
#pragma once

#include "chem/topology.h"

/* Moves the atoms of `movable` to a rough minimum, among the residues within 7 angstrom. */
void minimise_locally(const Topology *topology, const bool *movable, Structure *built);
