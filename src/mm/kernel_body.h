/* The kernel, written once. The file that includes this defines
 *   Lanes                   a vector of LANES doubles, LANES dividing BLOCK_SIZE
 *   SIDE_BY_SIDE            how many partners to work on at once
 *   estimate_root(r2, bits) about 1 / sqrt(r2), but 0 in the lanes whose bit is set
 *   refine_root(r2, root)   that estimate, brought to double precision
 *   subtract_sums(g, x, y, z)  g[0..2] -= the sum over the lanes of each; g[3] is spare */
#pragma once

#include "mm/kernel.h"

#include <stdbool.h>
#include <string.h>

static inline Lanes load(const double *values) {
    Lanes lanes;
    memcpy(&lanes, values, sizeof lanes);
    return lanes;
}

static inline void add_to(double *values, Lanes lanes) {
    lanes += load(values);
    memcpy(values, &lanes, sizeof lanes);
}

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define EACH_PARTNER _Pragma("GCC unroll 8") for (size_t k = 0; k < width; k++)

typedef struct {
    Lanes x, y, z, q;
    Lanes energy, gx, gy, gz;
    const BlockCoefficients *coefficients;
    int first; /* lane of the block */
} LaneSweep;

/* One pair is a chain of about a hundred cycles of dependent instructions, longer than the
 * processor looks ahead. So `width` partners go through it side by side, stage after stage. */
ALWAYS_INLINE void meet(LaneSweep *s, const Partners *partners, const int *j, size_t width,
                        bool both_ways) {
    Lanes dx[SIDE_BY_SIDE];
    Lanes dy[SIDE_BY_SIDE];
    Lanes dz[SIDE_BY_SIDE];
    Lanes r1[SIDE_BY_SIDE];
    Lanes r2[SIDE_BY_SIDE];
    Lanes r6[SIDE_BY_SIDE];
    Lanes slope[SIDE_BY_SIDE]; /* dE/dr over r */
    EACH_PARTNER {
        dx[k] = s->x - partners->sites[j[k]].x;
        dy[k] = s->y - partners->sites[j[k]].y;
        dz[k] = s->z - partners->sites[j[k]].z;
        r2[k] = dx[k] * dx[k] + dy[k] * dy[k] + dz[k] * dz[k];
    }
    EACH_PARTNER {
        r1[k] = estimate_root(r2[k], (unsigned)partners->hidden[j[k]] >> s->first);
    }
    EACH_PARTNER {
        r1[k] = refine_root(r2[k], r1[k]);
    }
    EACH_PARTNER {
        r2[k] = r1[k] * r1[k];
        r6[k] = r2[k] * r2[k] * r2[k];
    }
    EACH_PARTNER {
        const BlockCoefficients *lj = &s->coefficients[partners->types[j[k]]];
        Lanes coulomb = s->q * partners->sites[j[k]].q * r1[k];
        Lanes repulsion = load(lj->a + s->first) * r6[k];
        Lanes net = repulsion - load(lj->b + s->first);
        s->energy += coulomb + net * r6[k];
        slope[k] = ((net + repulsion) * (r6[k] * -6.0) - coulomb) * r2[k];
    }
    EACH_PARTNER {
        s->gx += dx[k] *= slope[k];
        s->gy += dy[k] *= slope[k];
        s->gz += dz[k] *= slope[k];
        if (both_ways)
            subtract_sums(partners->gradient[j[k]], dx[k], dy[k], dz[k]);
    }
}

/* Inlined twice, so that `both_ways` costs nothing inside the loop. */
ALWAYS_INLINE double sweep(Block *block, int first, Partners partners, bool both_ways) {
    LaneSweep s = {.x = load(block->x + first),
                   .y = load(block->y + first),
                   .z = load(block->z + first),
                   .q = load(block->q + first),
                   .coefficients = block->coefficients,
                   .first = first};
    size_t n = 0;
    for (; n + SIDE_BY_SIDE <= partners.count; n += SIDE_BY_SIDE)
        meet(&s, &partners, partners.list + n, SIDE_BY_SIDE, both_ways);
    for (; n < partners.count; n++)
        meet(&s, &partners, partners.list + n, 1, both_ways);
    add_to(block->gx + first, s.gx);
    add_to(block->gy + first, s.gy);
    add_to(block->gz + first, s.gz);
    double total = 0;
    for (int lane = 0; lane < LANES; lane++)
        total += s.energy[lane];
    return total;
}

static inline double run_kernel(Block *block, const Partners *partners) {
    double energy = 0;
    for (int first = 0; first < BLOCK_SIZE; first += LANES)
        energy += partners->gradient ? sweep(block, first, *partners, true)
                                     : sweep(block, first, *partners, false);
    return energy;
}
