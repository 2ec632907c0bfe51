/* The kernel of single_kernel.h, for the instruction set of the file that includes this. */
#pragma once

#include "math/lanes.h"
#include "mm/single_kernel.h"

#include <glib.h>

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

/* 1 / sqrt(r2), but 0 in the lanes whose bit is set. A rough one has 12 bits or more. */
LANES_INLINE Floats inverse_distance(Floats r2, unsigned hidden, G_GNUC_UNUSED bool rough) {
#if LANES == 8
    Floats root = _mm512_maskz_rsqrt14_ps((__mmask16)~hidden, r2);
    return rough ? root : root + (0.5F * root) * (1.0F - r2 * root * root);
#elif LANES == 4
    FloatMask shown = ((FloatMask){1, 2, 4, 8, 16, 32, 64, 128} & (int32_t)hidden) == 0;
    Floats root = (Floats)(shown & (FloatMask)_mm256_rsqrt_ps(r2));
    Floats miss = 1.0F - r2 * root * root;
    return rough ? root : root + root * miss * (0.5F + 0.375F * miss);
#else
    FloatMask shown = ((FloatMask){1, 2, 4, 8} & (int32_t)hidden) == 0;
    Floats root = 1.0F / (Floats){sqrtf(r2[0]), sqrtf(r2[1]), sqrtf(r2[2]), sqrtf(r2[3])};
    return (Floats)(shown & (FloatMask)root);
#endif
}

/* A function of the distance r, and its derivative divided by r. */
typedef struct {
    Floats value, slope;
} Radial;

LANES_INLINE Radial coulomb_part(Floats r2, Floats r1, PairForm form) {
    const float edge = (float)(1 / SPLIT_RADIUS);
    Radial whole = {r1, -r1 * (r1 * r1)};
    FloatMask inside = r1 > edge;
    Floats u = r2 * (edge * edge);
    Radial part = {
        (Floats)(inside & (FloatMask)(whole.value - edge * (1.875F + u * (0.375F * u - 1.25F)))),
        (Floats)(inside & (FloatMask)(whole.slope - edge * edge * edge * (1.5F * u - 2.5F)))};
    return form == FORM_SHORT_RANGE ? part
                                    : (Radial){whole.value - part.value, whole.slope - part.slope};
}

typedef struct {
    Floats x, y, z, q;
    Floats energy, gx, gy, gz;
    const SingleCoefficients *coefficients;
    int first; /* lane of the block */
} FloatSweep;

LANES_INLINE Radial pair_term(const FloatSweep *s, SinglePartners partners, int j, Floats r2,
                              Floats r1) {
    Floats charges = s->q * partners.sites[j].q;
    const SingleCoefficients *lj = &s->coefficients[partners.types[j]];
    Floats inverse2 = r1 * r1;
    Floats inverse6 = inverse2 * inverse2 * inverse2;
    Floats repulsion = floats_load(lj->a + s->first) * inverse6;
    Floats net = repulsion - floats_load(lj->b + s->first);
    Floats virial = (net + repulsion) * (inverse6 * -6.0F);
    if (partners.form == FORM_WHOLE)
        return (Radial){charges * r1 + net * inverse6, (virial - charges * r1) * inverse2};
    if (partners.form == FORM_COULOMB)
        return (Radial){charges * r1, charges * r1 * -inverse2};
    Radial part = coulomb_part(r2, r1, partners.form);
    if (partners.form == FORM_SHORT_RANGE)
        return (Radial){charges * part.value + net * inverse6,
                        charges * part.slope + virial * inverse2};
    return (Radial){charges * part.value, charges * part.slope};
}

LANES_INLINE void meet_singly(FloatSweep *s, SinglePartners partners, const int *j, size_t width) {
    Floats dx[SIDE_BY_SIDE];
    Floats dy[SIDE_BY_SIDE];
    Floats dz[SIDE_BY_SIDE];
    Floats r2[SIDE_BY_SIDE];
    Floats r1[SIDE_BY_SIDE];
    UNROLLED for (size_t k = 0; k < width; k++) {
        dx[k] = s->x - partners.sites[j[k]].x;
        dy[k] = s->y - partners.sites[j[k]].y;
        dz[k] = s->z - partners.sites[j[k]].z;
        r2[k] = dx[k] * dx[k] + dy[k] * dy[k] + dz[k] * dz[k];
        r1[k] = inverse_distance(r2[k], (unsigned)partners.hidden[j[k]] >> s->first,
                                 partners.form == FORM_COULOMB);
    }
    UNROLLED for (size_t k = 0; k < width; k++) {
        Radial term = pair_term(s, partners, j[k], r2[k], r1[k]);
        s->energy += term.value;
        s->gx += dx[k] * term.slope;
        s->gy += dy[k] * term.slope;
        s->gz += dz[k] * term.slope;
    }
}

LANES_INLINE double sweep_singly(SingleBlock *block, int first, SinglePartners partners) {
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

/* It is compiled once for each form. */
LANES_INLINE double sweep_block(SingleBlock *block, SinglePartners partners, PairForm form) {
    double energy = 0;
    partners.form = form;
    for (int first = 0; first < SINGLE_BLOCK_SIZE; first += FLOAT_LANES)
        energy += sweep_singly(block, first, partners);
    return energy;
}

static inline double run_single_kernel(SingleBlock *block, SinglePartners partners) {
    switch (partners.form) {
    case FORM_SHORT_RANGE:
        return sweep_block(block, partners, FORM_SHORT_RANGE);
    case FORM_LONG_RANGE:
        return sweep_block(block, partners, FORM_LONG_RANGE);
    case FORM_COULOMB:
        return sweep_block(block, partners, FORM_COULOMB);
    default:
        return sweep_block(block, partners, FORM_WHOLE);
    }
}
