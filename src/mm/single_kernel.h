/* The inner loop of kernel.h in single precision, and so for sixteen atoms at once. It gives forces
 * only to those. */
#pragma once

#include "chem/units.h"

#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>

enum { SINGLE_BLOCK_SIZE = 16 };

typedef struct {
    float x, y, z, q; /* as in a Site, but from an origin among the movable atoms */
} SingleSite;

typedef struct {
    alignas(64) float a[SINGLE_BLOCK_SIZE];
    float b[SINGLE_BLOCK_SIZE];
} SingleCoefficients;

typedef struct {
    alignas(64) float x[SINGLE_BLOCK_SIZE];
    float y[SINGLE_BLOCK_SIZE], z[SINGLE_BLOCK_SIZE], q[SINGLE_BLOCK_SIZE];
    float gx[SINGLE_BLOCK_SIZE], gy[SINGLE_BLOCK_SIZE], gz[SINGLE_BLOCK_SIZE]; /* added to */
    const SingleCoefficients *coefficients;                                    /* by partner type */
} SingleBlock;

/* In bohr. Within it, the long-range part of 1 / r is its Taylor series in r^2 about this radius,
 * to second order (Skeel, Tezcan and Hardy 2002). Beyond it, the short-range part is zero. */
#define SPLIT_RADIUS (8 * BOHR_PER_ANGSTROM)

typedef enum {
    FORM_WHOLE,       /* Lennard-Jones and Coulomb */
    FORM_SHORT_RANGE, /* Lennard-Jones, and the short-range part of Coulomb */
    FORM_LONG_RANGE,  /* the rest of Coulomb */
    FORM_COULOMB,     /* to about 1e-4 */
} PairForm;

typedef struct {
    const SingleSite *sites;
    const int *types;
    const uint16_t *hidden; /* by site: bit i set means no term with the block's atom i */
    const int *list;        /* the sites to take */
    size_t count;
    PairForm form;
} SinglePartners;

/* Returns the energy. */
typedef double (*SingleKernel)(SingleBlock *block, SinglePartners partners);

double single_kernel_portable(SingleBlock *block, SinglePartners partners);
double single_kernel_avx2(SingleBlock *block, SinglePartners partners);
double single_kernel_avx512(SingleBlock *block, SinglePartners partners);
