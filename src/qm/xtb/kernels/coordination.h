/* The coordination numbers, and the gradient that comes through them. */
#pragma once

#include "qm/xtb/kernels/atom_pair.h"

/* 1 / (1 + exp(-steepness (radius / r - 1))) */
LANES_INLINE Radial logistic_count(double steepness, double radius, Lanes inverse) {
    Lanes count = 1.0 / (1.0 + lanes_exp(steepness - steepness * radius * inverse));
    return (Radial){count,
                    count * (count - 1.0) * (steepness * radius) * inverse * inverse * inverse};
}

/* D4 counts by an error function, and less for a polar bond. */
static Radial covalent_count(const Species *a, const Species *b, Lanes r2, LaneMask near) {
    const double steepness = 7.5;
    double radius = a->covalent_radius + b->covalent_radius;
    double polarity =
        (fabs(a->constants->electronegativity - b->constants->electronegativity) + 19.08857) /
        11.28174;
    double weight = 4.10451 * exp(-polarity * polarity / 2);
    Radial count = {0};
    for (int i = 0; i < LANES; i++)
        if (near[i]) {
            double r = sqrt(r2[i]);
            double t = steepness * (r / radius - 1);
            count.value[i] = weight * erfc(t) / 2;
            count.slope[i] = -weight * steepness * M_2_SQRTPI / 2 * exp(-t * t) / (radius * r);
        }
    return count;
}

LANES_INLINE void count_pair(bool gfn2, const Species *a, const Species *b, const AtomPair *pair,
                             Radial counts[N_COORDINATIONS]) {
    double radius = a->covalent_radius + b->covalent_radius;
    Radial count = logistic_count(gfn2 ? 10 : 16, radius, pair->inverse);
    if (gfn2) {
        Radial outer = logistic_count(20, radius + 2, pair->inverse);
        count = (Radial){count.value * outer.value,
                         count.slope * outer.value + count.value * outer.slope};
    }
    LaneMask within = is_within(pair, COORDINATION_CUTOFF);
    counts[CN_HAMILTONIAN] = counts[CN_DISPERSION] =
        (Radial){lanes_where(within, count.value), lanes_where(within, count.slope)};
    LaneMask near = is_within(pair, 1.7 * radius); /* beyond it, below 1e-13 */
    if (gfn2)
        counts[CN_DISPERSION] =
            lanes_any(near) ? covalent_count(a, b, pair->r2, near) : (Radial){0};
}

static void coordination(const Functional *self, int group) {
    const Basis *basis = self->basis;
    Lanes sums[N_COORDINATIONS] = {0};
    EACH_GROUP(basis, others) EACH_SLOT_OF(basis, others, other) {
        AtomPair pair = atom_pair(self, group, other);
        Radial counts[N_COORDINATIONS];
        count_pair(basis->gfn2, basis->groups[group].species, others->species, &pair, counts);
        UNROLLED for (int k = 0; k < N_COORDINATIONS; k++) sums[k] += counts[k].value;
    }
    for (int k = 0; k < N_COORDINATIONS; k++)
        lanes_store(self->coordination[k] + group * LANES, sums[k]);
}

static void add_coordination_gradient(const Functional *self, int group) {
    const Basis *basis = self->basis;
    LaneVec sum = {0};
    EACH_GROUP(basis, others) EACH_SLOT_OF(basis, others, other) {
        AtomPair pair = atom_pair(self, group, other);
        Radial counts[N_COORDINATIONS];
        count_pair(basis->gfn2, basis->groups[group].species, others->species, &pair, counts);
        Lanes slope = {0};
        UNROLLED for (int k = 0; k < N_COORDINATIONS; k++) slope +=
            counts[k].slope * (lanes_load(self->by_coordination[k] + group * LANES) +
                               self->by_coordination[k][other]);
        sum = lane_vec_add(sum, slope, pair.r);
    }
    lane_vec_add_to(self->gradient + group * LANES, basis->n_slots, sum);
}
