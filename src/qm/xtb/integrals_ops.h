/* The tiles, and the kernels that work on one atom's row of them. */
#pragma once

#include "qm/xtb/integrals.h"

typedef struct {
    int group;
    const SpeciesPair *pair;
    double nearest; /* bohr^2 */
    /* Of its vectors. Each shell pair has its Hueckel factor, and then its integrals. */
    size_t offset;
} Tile;

struct Integrals {
    const Basis *basis;
    const ShellPairs *pairs;
    int n_threads;
    double *x; /* [3][n_slots] */
    Vec shift;
    Tile *tiles;
    int *first_tile; /* [n_slots + 1] */
    double *values;
    size_t capacity;
    double *chunk_moments;  /* [n_chunks][n_moments] */
    double *tile_gradients; /* [n_tiles][3][lanes] */
};

typedef struct {
    void (*compute)(const Integrals *self, int slot);
    void (*fock)(const Integrals *self, int slot, const double *of_rows, const double *of_columns,
                 Submatrix fock);
    void (*add_moments)(const Integrals *self, int slot, Submatrix density, double *moments);
    void (*gradient)(const Integrals *self, int slot, const double *potentials, Submatrix density,
                     Submatrix weighted_density);
} IntegralKernels;

extern const IntegralKernels integral_kernels_avx512, integral_kernels_avx2,
    integral_kernels_portable;
