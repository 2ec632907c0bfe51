/* The C6 coefficients of D3 (GFN1) and D4 (GFN2). Each atom is a blend of its element's reference
 * systems, by its coordination number and, in D4, its charge. */
#pragma once

#include "qm/xtb/basis.h"

enum { MOST_REFERENCES = 7 };

typedef struct {
    const Basis *basis;
    double s8, s9; /* the weights of the r^-8 term and the three-body term */
    double a1, a2; /* of the damping radius; the second is in bohr */
    int n_references;
    int *first; /* [n_species + 1]: where each species' references begin */
    struct DispersionReference *references;
    double *c6;    /* [n_references][n_references] */
    double *sizes; /* by species: C8 = 3 C6 size size */
} Dispersion;

Dispersion *dispersion_new(const Basis *basis);
void dispersion_free(Dispersion *dispersion);

/* Weights are [MOST_REFERENCES][n_slots], and zero in spare slots. */
typedef struct {
    double *values, *by_coordination, *by_charge;
} ReferenceWeights;

ReferenceWeights reference_weights_new(const Basis *basis);
void reference_weights_clear(ReferenceWeights *weights);

/* By the coordination numbers alone. */
void dispersion_weigh(const Dispersion *dispersion, const double *coordination,
                      const ReferenceWeights *weights);
/* From those, for the atoms' charges, by slot, or for neutral atoms if that is NULL. */
void dispersion_scale(const Dispersion *dispersion, const ReferenceWeights *unscaled,
                      const double *charges, const ReferenceWeights *weights);
/* [n_slots][n_references]: each atom's C6 with every reference system. */
void dispersion_blend(const Dispersion *dispersion, const double *weights, double *c6);
