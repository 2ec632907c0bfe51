/* One atom with the point charges across the lanes. Its two potentials are the sums of q / R and of
 * q s^2 / R^3, where R^2 = r^2 + s^2. */
#pragma once

#include "math/vec3.h"

#define SOFTENING_SQUARED 2.25 /* s^2, bohr^2 */
enum { WIDEST_LANES = 8 };

typedef struct {
    int stride;           /* a multiple of WIDEST_LANES */
    double *values;       /* [stride] */
    double *x, *gradient; /* [3][stride] */
} ChargeLanes;

typedef struct {
    void (*potentials)(ChargeLanes charges, Vec at, double potentials[2]);
    /* Of their weighted sum: adds to the charges' gradient, and returns the atom's. */
    Vec (*gradient)(ChargeLanes charges, Vec at, double long_weight, double short_weight);
} PotentialKernels;

extern const PotentialKernels potential_kernels_avx512, potential_kernels_avx2,
    potential_kernels_portable;
