/* Rough pKa values of the common groups of organic molecules, from their bonds alone. */
#pragma once

#include "prep/molecule.h"

/* Of an atom in its neutral form, as an acid and as a base; NAN if it is none. `graph` has the
 * molecule's bonds. */
double group_acid_pka(const Molecule *molecule, const Graph *graph, int atom);
double group_base_pka(const Molecule *molecule, const Graph *graph, int atom);
