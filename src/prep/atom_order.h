/* A force field applied to atoms in the wrong order gives a wrong energy that looks right. These
 * checks catch it from elements, from names, and from the geometry. */
#pragma once

#include "base/log.h"
#include "chem/topology.h"

/* Compares whatever both know, and fails at the first atom that is out of place. Names that merely
 * follow another convention (OW for O) pass, and are counted in `n_renamed`. */
bool check_atom_order(const Structure *given, const Structure *expected, int *n_renamed,
                      Error *error);

/* The same for two files, with their names in the error, and a warning for renamed atoms. */
bool check_same_atoms(const Structure *given, const char *path, const Structure *expected,
                      const char *expected_path, Log *log, Error *error);

/* Fails if a bond of the topology is far too long, unless both atoms are in `reactive`. */
bool check_bond_lengths(const Structure *structure, const Topology *topology, const bool *reactive,
                        Error *error);
