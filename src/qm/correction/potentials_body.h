/* The kernels of potentials_ops.h, for the instruction set of the file that includes this. */
#pragma once

#include "math/lanes.h"
#include "qm/correction/potentials_ops.h"

static void sum_potentials(ChargeLanes charges, Vec at, double potentials[2]) {
    Lanes sums[2] = {{0}, {0}};
    for (int k = 0; k < charges.stride; k += LANES) {
        LaneVec r = lane_vec_sub(lane_vec_load(charges.x + k, charges.stride), lane_vec_of(at));
        Lanes inverse = lanes_rsqrt(lane_vec_dot(r, r) + SOFTENING_SQUARED);
        Lanes term = lanes_load(charges.values + k) * inverse;
        sums[0] += term;
        sums[1] += term * inverse * inverse;
    }
    potentials[0] = lanes_sum(sums[0]);
    potentials[1] = SOFTENING_SQUARED * lanes_sum(sums[1]);
}

static Vec spread_gradient(ChargeLanes charges, Vec at, double long_weight, double short_weight) {
    LaneVec sum = {0};
    for (int k = 0; k < charges.stride; k += LANES) {
        LaneVec r = lane_vec_sub(lane_vec_load(charges.x + k, charges.stride), lane_vec_of(at));
        Lanes inverse = lanes_rsqrt(lane_vec_dot(r, r) + SOFTENING_SQUARED);
        Lanes square = inverse * inverse;
        Lanes push = lanes_load(charges.values + k) * inverse * square *
                     (long_weight + 3 * SOFTENING_SQUARED * short_weight * square);
        sum = lane_vec_add(sum, push, r);
        lane_vec_add_to(charges.gradient + k, charges.stride, lane_vec_scale(-push, r));
    }
    return lane_vec_sum(sum);
}
