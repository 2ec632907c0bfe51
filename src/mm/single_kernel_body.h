/* The kernel of single_kernel.h, for the instruction set of the file that includes this. */
#pragma once

#include "math/lanes.h"
#include "mm/single_kernel.h"

enum {
    FLOAT_LANES = 2 * LANES,
    SIDE_BY_SIDE = LANES == 8 ? 4 : 2, /* partners, as in kernel_body.h */
    PARTNERS_PER_SUM = 128,            /* a longer sum would round the energy too coarsely */
};

typedef float Floats __attribute__((vector_size(sizeof(Lanes))));
typedef int32_t FloatMask __attribute__((vector_size(sizeof(Lanes))));

LANES_INLINE Floats floats_load(const float *from) {
    Floats floats;
    memcpy(&floats, from, sizeof floats);
    return floats;
}

LANES_INLINE void floats_add_to(float *to, Floats floats) {
    floats += floats_load(to);
    memcpy(to, &floats, sizeof floats);
}

/* 1 / sqrt(r2), but 0 in the lanes whose bit is set. */
LANES_INLINE Floats inverse_distance(Floats r2, unsigned hidden) {
#if LANES == 8
    Floats root = _mm512_maskz_rsqrt14_ps((__mmask16)~hidden, r2);
    return root + (0.5F * root) * (1.0F - r2 * root * root);
#elif LANES == 4
    FloatMask shown = ((FloatMask){1, 2, 4, 8, 16, 32, 64, 128} & (int32_t)hidden) == 0;
    Floats root = (Floats)(shown & (FloatMask)_mm256_rsqrt_ps(r2));
    Floats miss = 1.0F - r2 * root * root;
    return root + root * miss * (0.5F + 0.375F * miss);
#else
    FloatMask shown = ((FloatMask){1, 2, 4, 8} & (int32_t)hidden) == 0;
    Floats root = 1.0F / (Floats){sqrtf(r2[0]), sqrtf(r2[1]), sqrtf(r2[2]), sqrtf(r2[3])};
    return (Floats)(shown & (FloatMask)root);
#endif
}

typedef struct {
    Floats x, y, z, q;
    Floats energy, gx, gy, gz;
    const SingleCoefficients *coefficients;
    int first; /* lane of the block */
} FloatSweep;

LANES_INLINE void meet_singly(FloatSweep *s, SinglePartners partners, const int *j, size_t width) {
    Floats dx[SIDE_BY_SIDE];
    Floats dy[SIDE_BY_SIDE];
    Floats dz[SIDE_BY_SIDE];
    Floats r1[SIDE_BY_SIDE];
    UNROLLED for (size_t k = 0; k < width; k++) {
        dx[k] = s->x - partners.sites[j[k]].x;
        dy[k] = s->y - partners.sites[j[k]].y;
        dz[k] = s->z - partners.sites[j[k]].z;
        r1[k] = inverse_distance(dx[k] * dx[k] + dy[k] * dy[k] + dz[k] * dz[k],
                                 (unsigned)partners.hidden[j[k]] >> s->first);
    }
    UNROLLED for (size_t k = 0; k < width; k++) {
        const SingleCoefficients *lj = &s->coefficients[partners.types[j[k]]];
        Floats r2 = r1[k] * r1[k];
        Floats r6 = r2 * r2 * r2;
        Floats coulomb = s->q * partners.sites[j[k]].q * r1[k];
        Floats repulsion = floats_load(lj->a + s->first) * r6;
        Floats net = repulsion - floats_load(lj->b + s->first);
        Floats slope = ((net + repulsion) * (r6 * -6.0F) - coulomb) * r2;
        s->energy += coulomb + net * r6;
        s->gx += dx[k] * slope;
        s->gy += dy[k] * slope;
        s->gz += dz[k] * slope;
    }
}

static inline double sweep_singly(SingleBlock *block, int first, SinglePartners partners) {
    typedef double Sums __attribute__((vector_size(2 * sizeof(Lanes))));
    FloatSweep s = {floats_load(block->x + first),       floats_load(block->y + first),
                    floats_load(block->z + first),       floats_load(block->q + first),
                    .coefficients = block->coefficients, .first = first};
    Sums sums = {0};
    for (size_t n = 0; n < partners.count; s.energy = (Floats){0}) {
        size_t end = n + PARTNERS_PER_SUM < partners.count ? n + PARTNERS_PER_SUM : partners.count;
        for (; n + SIDE_BY_SIDE <= end; n += SIDE_BY_SIDE)
            meet_singly(&s, partners, partners.list + n, SIDE_BY_SIDE);
        for (; n < end; n++)
            meet_singly(&s, partners, partners.list + n, 1);
        sums += __builtin_convertvector(s.energy, Sums);
    }
    floats_add_to(block->gx + first, s.gx);
    floats_add_to(block->gy + first, s.gy);
    floats_add_to(block->gz + first, s.gz);
    double total = 0;
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        total += sums[lane];
    return total;
}

static inline double run_single_kernel(SingleBlock *block, SinglePartners partners) {
    double energy = 0;
    for (int first = 0; first < SINGLE_BLOCK_SIZE; first += FLOAT_LANES)
        energy += sweep_singly(block, first, partners);
    return energy;
}
