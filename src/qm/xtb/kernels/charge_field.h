/* One shell with the point charges across the lanes. */
#pragma once

#include "math/lanes.h"
#include "qm/xtb/point_charges_ops.h"

/* 1 / sqrt(r^2 + 1 / mean^2), for GFN2's arithmetic or GFN1's harmonic mean of two hardnesses. */
LANES_INLINE Lanes damped_coulomb(bool gfn2, Lanes r2, Lanes a, double b) {
    Lanes above = gfn2 ? 0.5 * (a + b) : 2 * b * a;
    Lanes below = gfn2 ? lanes_of(1) : a + b;
    return above * lanes_rsqrt(r2 * above * above + below * below);
}

LANES_INLINE double sum_potential(const ChargeField *field, Vec at, double hardness, bool gfn2) {
    Lanes sum = {0};
    for (int i = 0; i < field->stride; i += LANES) {
        LaneVec r = lane_vec_sub(lane_vec_load(field->x + i, field->stride), lane_vec_of(at));
        sum += lanes_load(field->values + i) *
               damped_coulomb(gfn2, lane_vec_dot(r, r), lanes_load(field->hardness + i), hardness);
    }
    return lanes_sum(sum);
}

static double charge_potential(const ChargeField *field, Vec at, double hardness) {
    return field->basis->gfn2 ? sum_potential(field, at, hardness, true)
                              : sum_potential(field, at, hardness, false);
}

static Vec charge_gradient(const ChargeField *shared, Vec at, double hardness, double charge,
                           int first, int end) {
    const ChargeField field = *shared; /* which no store can then change */
    bool gfn2 = field.basis->gfn2;
    LaneVec sum = {0};
    for (int i = first; i < end; i += LANES) {
        LaneVec r = lane_vec_sub(lane_vec_load(field.x + i, field.stride), lane_vec_of(at));
        Lanes law =
            damped_coulomb(gfn2, lane_vec_dot(r, r), lanes_load(field.hardness + i), hardness);
        Lanes push = charge * lanes_load(field.values + i) * law * law * law;
        sum = lane_vec_add(sum, push, r);
        lane_vec_add_to(field.gradient + i, field.stride, lane_vec_scale(-push, r));
    }
    return lane_vec_sum(sum);
}
