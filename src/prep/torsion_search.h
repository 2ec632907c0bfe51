/* Turns groups of atoms that were built without regard to their surroundings: hydroxyl, thiol and
 * ammonium groups, waters, caps and side chains. */
#pragma once

#include "chem/topology.h"

typedef struct {
    const Topology *topology;
    const bool *loose;
    const bool *unseen; /* atoms that will make way; may be NULL */
} TorsionScope;

/* Searches the single bonds whose far side lies wholly in `loose`, and the orientation of each
 * water whose hydrogens do, for the lowest sum of their torsion terms, a screened Coulomb energy
 * and a soft repulsion. Bond lengths and angles stay. The result depends on the input alone. */
void torsion_search(TorsionScope scope, double *x);
/* That sum as it is, but without the Coulomb energy; in hartree. */
double torsion_strain(TorsionScope scope, const double *x);
