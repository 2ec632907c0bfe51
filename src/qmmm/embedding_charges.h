/* The MM charges that an embedded model feels: all, or with a cutoff whole residues near it.
 *
 * A link hydrogen would sit almost on the charge of M1. So that charge, adjusted to leave the MM
 * side of the cut with a whole number of electrons, is shared among M1's MM neighbours: the
 * balanced RC2 scheme of Wang and Truhlar (Phys. Chem. Chem. Phys. 13, 10556, 2011). */
#pragma once

#include "qmmm/link_atoms.h"

/* Reference-counted, as a GLib box. */
typedef struct {
    int size;
    int *atoms;      /* rising; M1 atoms are among them, and extra points may be */
    double *charges; /* e; zero on M1 */
    int *numbers;    /* their elements */
    bool *in_qm;     /* by atom of the whole system; an extra point goes with its water */
} EmbeddingCharges;

/* Takes the residues that have an atom within `cutoff` (bohr, or INFINITY) of a QM atom at x, and
 * always those at the cuts. */
EmbeddingCharges *embedding_charges_new(const Topology *topology, const QmRegion *region,
                                        const double *x, double cutoff);
void embedding_charges_free(EmbeddingCharges *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmbeddingCharges, embedding_charges_free)

/* A copy of x with the extra points in their places. */
double *embedding_charges_settle(const Topology *topology, const double *x);
/* From settled positions: the model's atoms, then the charges. */
void embedding_charges_place(const EmbeddingCharges *set, const QmRegion *region, const double *x,
                             double *model_x);
