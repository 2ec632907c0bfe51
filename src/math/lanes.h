/* A vector of doubles, as wide as the instruction set that the including file is compiled for. */
#pragma once

#include "math/vec3.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined __AVX512F__
#include <immintrin.h>
#define LANES 8
#elif defined __AVX2__
#include <immintrin.h>
#define LANES 4
#else
#define LANES 2
#endif

typedef double Lanes __attribute__((vector_size(LANES * sizeof(double))));
/* What a comparison gives: all bits or none, in each lane. */
typedef int64_t LaneMask __attribute__((vector_size(sizeof(Lanes))));

#define LANES_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

LANES_INLINE Lanes lanes_of(double value) {
    return value - (Lanes){0};
}

LANES_INLINE Lanes lanes_load(const double *from) {
    Lanes lanes;
    memcpy(&lanes, from, sizeof lanes);
    return lanes;
}

LANES_INLINE void lanes_store(double *to, Lanes lanes) {
    memcpy(to, &lanes, sizeof lanes);
}

/* These two touch only the first `count` values, if there are fewer than lanes. */
LANES_INLINE Lanes lanes_load_some(const double *from, int count) {
    if (count >= LANES)
        return lanes_load(from);
#if LANES == 8
    return _mm512_maskz_loadu_pd((__mmask8)(count > 0 ? (1 << count) - 1 : 0), from);
#else
    Lanes lanes = {0};
    for (int i = 0; i < count; i++)
        lanes[i] = from[i];
    return lanes;
#endif
}

LANES_INLINE void lanes_store_some(double *to, int count, Lanes lanes) {
    if (count >= LANES) {
        lanes_store(to, lanes);
        return;
    }
#if LANES == 8
    _mm512_mask_storeu_pd(to, (__mmask8)((1 << count) - 1), lanes);
#else
    for (int i = 0; i < count; i++)
        to[i] = lanes[i];
#endif
}

LANES_INLINE void lanes_add_to(double *to, Lanes lanes) {
    lanes_store(to, lanes_load(to) + lanes);
}

/* 0, 1, 2 and so on. */
LANES_INLINE Lanes lanes_index(void) {
    return lanes_load((const double[]){0, 1, 2, 3, 4, 5, 6, 7});
}

/* The value where the mask is set, and 0 elsewhere. */
LANES_INLINE Lanes lanes_where(LaneMask mask, Lanes value) {
    return (Lanes)(mask & (LaneMask)value);
}

LANES_INLINE Lanes lanes_choose(LaneMask mask, Lanes where_set, Lanes elsewhere) {
    return (Lanes)((mask & (LaneMask)where_set) | (~mask & (LaneMask)elsewhere));
}

LANES_INLINE double lanes_sum(Lanes lanes) {
#if LANES == 8
    return _mm512_reduce_add_pd(lanes);
#elif LANES == 4
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
#else
    return lanes[0] + lanes[1];
#endif
}

LANES_INLINE bool lanes_any(LaneMask mask) {
#if LANES == 8
    return _mm512_test_epi64_mask((__m512i)mask, (__m512i)mask);
#elif LANES == 4
    return _mm256_movemask_pd((__m256d)mask);
#else
    return mask[0] | mask[1];
#endif
}

/* 1 / sqrt(x), for x above 0. */
LANES_INLINE Lanes lanes_rsqrt(Lanes x) {
#if LANES == 8
    /* The estimate has 14 bits; a fourth-order correction brings that to 56. */
    Lanes root = _mm512_rsqrt14_pd(x);
    Lanes miss = 1.0 - x * root * root;
    return root + root * miss * (0.5 + miss * (0.375 + miss * 0.3125));
#elif LANES == 4
    return 1.0 / _mm256_sqrt_pd(x);
#else
    return 1.0 / (Lanes){sqrt(x[0]), sqrt(x[1])};
#endif
}

/* To 2e-16, for x below 700. It never falls below exp(-100), so that products of several stay clear
 * of the subnormal numbers, which are slow. */
LANES_INLINE Lanes lanes_exp(Lanes x) {
    const double rounder = 0x1.8p52; /* leaves an integer in the last bits of a sum */
    x = lanes_choose(x < -100.0, lanes_of(-100), x);
    Lanes shifted = x * M_LOG2E + rounder;
    Lanes n = shifted - rounder;
    Lanes r = x - n * 0x1.62e42fefa38p-1 - n * 0x1.ef35793c7673p-45; /* log 2, in two parts */
    Lanes r2 = r * r;
    Lanes r4 = r2 * r2;
    Lanes low = (1.0 + r) + r2 * (1.0 / 2 + r * (1.0 / 6));
    Lanes middle = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
    Lanes high = (1.0 / 40320 + r * (1.0 / 362880)) +
                 r2 * (1.0 / 3628800 + r * (1.0 / 39916800) + r2 * (1.0 / 479001600));
    typedef uint64_t Bits __attribute__((vector_size(sizeof(Lanes))));
    return (Lanes)((Bits)(low + r4 * (middle + r4 * high)) + ((Bits)shifted << 52));
}

/* x^(-1/3), for x above 0, by Newton's method from a third of its exponent. */
LANES_INLINE Lanes lanes_rcbrt(Lanes x) {
    LaneMask bits = (LaneMask)x;
    Lanes root = (Lanes)(0x553ef0ff00000000 - (bits >> 32) * 0x55555555);
    UNROLLED for (int i = 0; i < 5; i++) root += root * (1.0 - x * root * root * root) * (1.0 / 3);
    return root;
}

typedef struct {
    Lanes x, y, z;
} LaneVec;

LANES_INLINE LaneVec lane_vec_of(Vec v) {
    return (LaneVec){lanes_of(v.x), lanes_of(v.y), lanes_of(v.z)};
}

/* These four work on three rows, `stride` apart. */
LANES_INLINE LaneVec lane_vec_load(const double *from, int stride) {
    return (LaneVec){lanes_load(from), lanes_load(from + stride), lanes_load(from + 2 * stride)};
}

LANES_INLINE LaneVec lane_vec_repeat(const double *from, int stride) {
    return lane_vec_of((Vec){from[0], from[stride], from[2 * stride]});
}

LANES_INLINE void lane_vec_store(double *to, int stride, LaneVec v) {
    lanes_store(to, v.x);
    lanes_store(to + stride, v.y);
    lanes_store(to + 2 * stride, v.z);
}

LANES_INLINE void lane_vec_add_to(double *to, int stride, LaneVec v) {
    lanes_add_to(to, v.x);
    lanes_add_to(to + stride, v.y);
    lanes_add_to(to + 2 * stride, v.z);
}

LANES_INLINE LaneVec lane_vec_sub(LaneVec a, LaneVec b) {
    return (LaneVec){a.x - b.x, a.y - b.y, a.z - b.z};
}

LANES_INLINE LaneVec lane_vec_scale(Lanes factor, LaneVec v) {
    return (LaneVec){factor * v.x, factor * v.y, factor * v.z};
}

/* a + factor * b */
LANES_INLINE LaneVec lane_vec_add(LaneVec a, Lanes factor, LaneVec b) {
    return (LaneVec){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}

LANES_INLINE Lanes lane_vec_dot(LaneVec a, LaneVec b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

LANES_INLINE Vec lane_vec_sum(LaneVec v) {
    return (Vec){lanes_sum(v.x), lanes_sum(v.y), lanes_sum(v.z)};
}

/* Interleaving the first half of the rows with the second, log2(LANES) times, turns them over. */
LANES_INLINE void lanes_transpose(Lanes rows[LANES]) {
    UNROLLED for (int round = 1; round < LANES; round *= 2) {
        Lanes before[LANES];
        UNROLLED for (int i = 0; i < LANES; i++) before[i] = rows[i];
        UNROLLED for (int i = 0; i < LANES / 2; i++) {
            Lanes a = before[i];
            Lanes b = before[i + LANES / 2];
#if LANES == 8
            rows[2 * i] = __builtin_shufflevector(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
            rows[2 * i + 1] = __builtin_shufflevector(a, b, 4, 12, 5, 13, 6, 14, 7, 15);
#elif LANES == 4
            rows[2 * i] = __builtin_shufflevector(a, b, 0, 4, 1, 5);
            rows[2 * i + 1] = __builtin_shufflevector(a, b, 2, 6, 3, 7);
#else
            rows[2 * i] = __builtin_shufflevector(a, b, 0, 2);
            rows[2 * i + 1] = __builtin_shufflevector(a, b, 1, 3);
#endif
        }
    }
}
