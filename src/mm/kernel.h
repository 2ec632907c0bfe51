/* The inner loop of the force field: Coulomb and Lennard-Jones terms between a block of eight
 * atoms, held across the vector lanes, and any list of partners, taken one at a time.
 *
 * That layout needs no gathers for a full Lennard-Jones table, takes exclusions as one byte for
 * each partner, and serves all-pairs sums and neighbour lists alike. Double precision throughout.
 */
#pragma once

#include "math/instruction_set.h"

#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>

enum { BLOCK_SIZE = 8 };

typedef struct {
    double x, y, z; /* bohr */
    double q;       /* e, times the root of Coulomb's constant */
} Site;

/* The block's Lennard-Jones coefficients with one type of partner. */
typedef struct {
    alignas(64) double a[BLOCK_SIZE];
    double b[BLOCK_SIZE];
} BlockCoefficients;

typedef struct {
    alignas(64) double x[BLOCK_SIZE];
    double y[BLOCK_SIZE], z[BLOCK_SIZE], q[BLOCK_SIZE];
    double gx[BLOCK_SIZE], gy[BLOCK_SIZE], gz[BLOCK_SIZE]; /* the gradient is added here */
    const BlockCoefficients *coefficients;                 /* by partner type */
} Block;

typedef struct {
    const Site *sites;
    const int *types;
    const uint8_t *hidden; /* by site: bit i set means no term with the block's atom i */
    const int *list;       /* the sites to take */
    size_t count;
    double (*gradient)[4]; /* by site, added to; NULL if theirs is not wanted */
} Partners;

/* Returns the energy. */
typedef double (*Kernel)(Block *block, const Partners *partners);

Kernel kernel_for(InstructionSet set);

double kernel_portable(Block *block, const Partners *partners);
double kernel_avx2(Block *block, const Partners *partners);
double kernel_avx512(Block *block, const Partners *partners);
