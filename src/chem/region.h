/* Grows atoms into a QM region that is cut only at plain C-C bonds. */
#pragma once

#include "chem/structure.h"

/* Adds to `mask` the groups that hold the `seeds`: side chains, peptide units, small molecules
 * whole, and parts of large ones. No cut lies within `margin` bonds of a seed. */
void region_add_groups(const Structure *structure, const Graph *bonds, const bool *seeds,
                       int margin, bool *mask);

/* Adds each metal that the region holds or binds, with the groups of its whole first shell. */
void region_close_shells(const Structure *structure, const Graph *bonds, bool *mask);

/* Adds the groups of the reacting atoms, cut well away from them, and the first shell of each metal
 * that those bind. */
void region_add_automatic(const Structure *structure, const Graph *bonds, const bool *reacting,
                          bool *mask);

/* Adds each water after the first `n_old` atoms that binds a metal of the region, if the region has
 * that metal's older ligands. Such a water's oxygen must be its first atom. */
void region_add_new_ligands(const Structure *structure, int n_old, bool *mask);

/* Is `other` a ligand atom of the metal? */
bool metal_binds(const Structure *structure, int metal, int other);
/* Is it, with only one of the two in the region? An alkali ion outside the region does not count,
 * for it is only passing by. */
bool region_cuts_coordination(const Structure *structure, const bool *mask, int metal, int other);
