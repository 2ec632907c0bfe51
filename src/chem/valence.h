/* What a molecule's geometry says of its bonds, and of the hydrogens that it lacks. Every atom must
 * have its element. */
#pragma once

#include "chem/structure.h"

/* The covalent bonds, by distance. Metals have none. */
Graph *valence_bonds(const Structure *structure);

/* Is the atom near enough to the metal to be its ligand? */
bool valence_coordinates(const Structure *structure, int metal, int atom);

typedef struct {
    Graph *bonds;
    int *pi;      /* by atom: the orders of its bonds beyond single, summed */
    int *formal;  /* by atom: its charge before any acid or base has acted, as of N in a nitro group
                   */
    int *missing; /* by atom: hydrogens */
    int *extra;   /* by entry of the graph, at the lower atom's: the bond's order beyond single */
} Valences;

/* Finds the multiple bonds from lengths and planarity; `missing` then fills every valence. */
Valences *valences_new(const Structure *structure);
int valences_order(const Valences *valences, int a, int b);
void valences_free(Valences *valences);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Valences, valences_free)
