/* The functional's arrays, and its kernels. Each kernel fills in what belongs to one group's atoms,
 * by a sum over all the others. Arrays are by slot, unless they say otherwise. */
#pragma once

#include "qm/xtb/functional.h"

/* In bohr. These are tblite's, so that large molecules get its energies too. */
#define COORDINATION_CUTOFF 25.0
#define TWO_BODY_CUTOFF 50.0
#define THREE_BODY_CUTOFF 25.0

/* GFN1 has the same function for both. */
enum { CN_HAMILTONIAN, CN_DISPERSION, N_COORDINATIONS };

/* What the three-body term needs of an atom's pairs with a group, a vector for each. */
enum {
    PAIR_R2,
    PAIR_INVERSE_R2,
    PAIR_STRENGTH, /* sqrt(C6) / r^3 */
    PAIR_DAMPING,
    PAIR_BY_ROW, /* the derivatives of its logarithm by the coordination numbers */
    PAIR_BY_LANE,
    N_PAIR_VALUES
};

struct Functional {
    const Basis *basis;
    const Dispersion *dispersion;
    ChargeField *field;
    bool polarised;
    int n_threads;
    double *x_atoms, *x_atoms_cutoffs; /* [n_atoms][3] */
    double *x, *x_cutoffs, *gradient;  /* [3][n_slots] */
    double *coordination[N_COORDINATIONS], *by_coordination[N_COORDINATIONS];
    double *radii, *radius_slopes, *by_radius; /* of the multipoles' damping */
    double *external;                          /* by shell: the point charges' potential */
    double *moments, *charges, *repulsion;
    ReferenceWeights unscaled, weights;
    double *c6, *c6_slopes; /* as dispersion_blend gives them */
    double *by_weight;      /* [MOST_REFERENCES][n_slots] */
    double *pairs;          /* [n_slots][n_groups][N_PAIR_VALUES][lanes], below the diagonal */
    double *chunk_sums;     /* [n_chunks][N_TRIPLE_SUMS][n_slots] */
};

/* The three-body term's gradient, its derivative by the coordination, its energy, and two rows of
 * scratch space. */
enum { TRIPLE_BY_CN = 3, TRIPLE_ENERGY, TRIPLE_ROW_BY_R2, TRIPLE_ROW_ENERGY, N_TRIPLE_SUMS };

typedef struct {
    void (*coordination)(const Functional *self, int group);
    /* The potentials of the charges and multipoles, and `by_weight`. */
    void (*potentials)(const Functional *self, int group, double *potentials);
    /* With the coordination numbers held. Fills in `gradient`, `by_radius` and `repulsion`. */
    void (*gradient)(const Functional *self, int group);
    /* Adds the gradient that comes through `by_coordination`. */
    void (*add_coordination_gradient)(const Functional *self, int group);
    /* These two work on one atom's pairs and triples with those before it. */
    void (*pairs)(const Functional *self, int slot);
    void (*add_triples)(const Functional *self, int slot, double *sums);
} FunctionalKernels;

extern const FunctionalKernels functional_kernels_avx512, functional_kernels_avx2,
    functional_kernels_portable;
