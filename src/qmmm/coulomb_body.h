/* The kernel of coulomb_ops.h, for the instruction set of the file that includes this. */
#pragma once

#include "math/lanes.h"
#include "qmmm/coulomb_ops.h"

static inline double coulomb_row(CoulombSites sites, CoulombAtom atom, Vec *own) {
    Lanes energy = {0};
    LaneVec sum = {0};
    for (int k = 0; k < sites.size; k += LANES) {
        LaneVec d = lane_vec_sub(lane_vec_load(sites.x + k, sites.size), lane_vec_of(atom.x));
        Lanes r2 = lane_vec_dot(d, d) + TINY;
        Lanes mean = 0.5 * (atom.hardness + lanes_load(sites.hardness + k));
        Lanes bare = lanes_rsqrt(r2);
        Lanes soft = mean * lanes_rsqrt(r2 * mean * mean + 1.0);
        Lanes plain = atom.plain_charge * lanes_load(sites.plain_charges + k) * bare;
        Lanes damped = atom.charge * lanes_load(sites.charges + k) * soft;
        Lanes push = plain * bare * bare + damped * soft * soft;
        energy += plain + damped;
        sum = lane_vec_add(sum, push, d);
        lane_vec_add_to(sites.gradient + k, sites.size, lane_vec_scale(-push, d));
    }
    *own = lane_vec_sum(sum);
    return lanes_sum(energy);
}
