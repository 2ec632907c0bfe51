/* Traceless symmetric tensors across the lanes, by their components xx, yy, xy, xz and yz. */
#pragma once

#include "math/lanes.h"

enum { N_QUADRUPOLES = 5 };

typedef struct {
    Lanes of[N_QUADRUPOLES];
} Traceless;

LANES_INLINE Traceless traceless_load(const double *from, int stride) {
    Traceless t;
    UNROLLED for (int i = 0; i < N_QUADRUPOLES; i++) t.of[i] = lanes_load(from + i * stride);
    return t;
}

LANES_INLINE Traceless traceless_repeat(const double *from, int stride) {
    Traceless t;
    UNROLLED for (int i = 0; i < N_QUADRUPOLES; i++) t.of[i] = lanes_of(from[i * stride]);
    return t;
}

LANES_INLINE LaneVec traceless_apply(Traceless t, LaneVec r) {
    return (LaneVec){t.of[0] * r.x + t.of[2] * r.y + t.of[3] * r.z,
                     t.of[2] * r.x + t.of[1] * r.y + t.of[4] * r.z,
                     t.of[3] * r.x + t.of[4] * r.y - (t.of[0] + t.of[1]) * r.z};
}

/* 3/4 (a b + b a) - 1/2 (a . b): for a = b, the quadrupole of a unit charge there. */
LANES_INLINE Traceless traceless_outer(LaneVec a, LaneVec b) {
    Lanes trace = 0.5 * lane_vec_dot(a, b);
    return (Traceless){{1.5 * a.x * b.x - trace, 1.5 * a.y * b.y - trace,
                        0.75 * (a.x * b.y + a.y * b.x), 0.75 * (a.x * b.z + a.z * b.x),
                        0.75 * (a.y * b.z + a.z * b.y)}};
}

/* The tensor V for which r V r is the energy of a unit charge at r, given the potentials of the
 * five components. */
LANES_INLINE Traceless traceless_of_potentials(Traceless v) {
    return (Traceless){{v.of[0] - 0.5 * v.of[1], v.of[1] - 0.5 * v.of[0], 0.75 * v.of[2],
                        0.75 * v.of[3], 0.75 * v.of[4]}};
}
