/* The Axilrod-Teller-Muto dispersion of atoms i > j > k, with k across the lanes. All but its
 * angular part is a product of one factor for each pair. */
#pragma once

#include "qm/xtb/kernels/atom_pair.h"

LANES_INLINE Lanes *pairs_of(const Functional *self, int slot) {
    return (Lanes *)self->pairs + (size_t)slot * (size_t)self->basis->n_groups * N_PAIR_VALUES;
}

static void three_body_pairs(const Functional *self, int slot) {
    const Basis *basis = self->basis;
    Lanes *values = pairs_of(self, slot);
    for (int group = 0; group <= slot / LANES; group++, values += N_PAIR_VALUES) {
        AtomPair pair = atom_pair(self, group, slot);
        DispersionPair d = dispersion_pair(self->dispersion, basis->groups[group].species,
                                           basis->groups[slot / LANES].species);
        LaneMask taken =
            is_within(&pair, THREE_BODY_CUTOFF) & (lanes_index() < (double)(slot - group * LANES));
        const double *weights = self->weights.values + group * LANES;
        Lanes c6 = lanes_choose(taken, pair_c6(self, d, weights, self->c6, slot), lanes_of(1));
        Lanes root = lanes_rsqrt(c6);
        Lanes r2 = values[PAIR_R2] = lanes_choose(taken, pair.r2, lanes_of(1));
        Lanes damping = lanes_rcbrt(r2 * (1 / (d.radius * d.radius)));
        damping *= damping;
        damping *= damping;
        values[PAIR_DAMPING] = damping * damping;
        values[PAIR_INVERSE_R2] = pair.inverse * pair.inverse;
        values[PAIR_STRENGTH] =
            lanes_where(taken, c6 * root * pair.inverse * values[PAIR_INVERSE_R2]);
        values[PAIR_BY_ROW] = 0.5 * root * root * pair_c6(self, d, weights, self->c6_slopes, slot);
        values[PAIR_BY_LANE] =
            0.5 * root * root *
            pair_c6(self, d, self->weights.by_coordination + group * LANES, self->c6, slot);
    }
}

/* What the triples of i and j give to their own pair, and to j through its pairs with k. */
typedef struct {
    Lanes energy, by_r2, by_coordination;
    LaneVec gradient;
} TripleSums;

LANES_INLINE TripleSums sum_triples(const Functional *self, int i, int j, double *sums) {
    const int n = self->basis->n_slots;
    const double *x = self->x;
    const Lanes *ik = pairs_of(self, i);
    const Lanes *jk = pairs_of(self, j);
    const Lanes *ij = ik + j / LANES * N_PAIR_VALUES;
    double a = ij[PAIR_R2][j % LANES];
    double inverse_a = ij[PAIR_INVERSE_R2][j % LANES];
    double strength = self->dispersion->s9 * ij[PAIR_STRENGTH][j % LANES];
    double damping = 6 * ij[PAIR_DAMPING][j % LANES];
    LaneVec at_j = lane_vec_repeat(x + j, n);
    TripleSums t = {0};
    for (int k = 0; k < j; k += LANES, ik += N_PAIR_VALUES, jk += N_PAIR_VALUES) {
        Lanes undamped = 1.0 / (1.0 + damping * ik[PAIR_DAMPING] * jk[PAIR_DAMPING]);
        Lanes size = strength * ik[PAIR_STRENGTH] * jk[PAIR_STRENGTH] * undamped;
        Lanes h = 0.375 * inverse_a * ik[PAIR_INVERSE_R2] * jk[PAIR_INVERSE_R2] * size;
        Lanes d = ik[PAIR_R2] - jk[PAIR_R2];
        Lanes p1 = a + d;
        Lanes p2 = a - d;
        Lanes p3 = h * (ik[PAIR_R2] + jk[PAIR_R2] - a);
        Lanes p12 = h * p1 * p2;
        Lanes angular = p1 * p2 * p3;
        Lanes energy = angular + size;
        Lanes common = energy * (7.0 / 6 - 8.0 / 3 * undamped) - angular;
        Lanes skew = 2.0 * d * p3;
        t.energy += energy;
        t.by_r2 += common * inverse_a + 2 * a * p3 - p12;
        t.by_coordination += energy * jk[PAIR_BY_ROW];
        lanes_add_to(sums + TRIPLE_ROW_BY_R2 * n + k, common * ik[PAIR_INVERSE_R2] + p12 - skew);
        lanes_add_to(sums + TRIPLE_ROW_ENERGY * n + k, energy);
        lanes_add_to(sums + TRIPLE_BY_CN * n + k, energy * jk[PAIR_BY_LANE]);
        Lanes by_c = 2.0 * (common * jk[PAIR_INVERSE_R2] + p12 + skew);
        LaneVec r = lane_vec_sub(lane_vec_load(x + k, n), at_j);
        t.gradient = lane_vec_add(t.gradient, -by_c, r);
        lane_vec_store(sums + k, n, lane_vec_add(lane_vec_load(sums + k, n), by_c, r));
    }
    return t;
}

LANES_INLINE void add_to_slot(double *sums, int n, int slot, LaneVec gradient, Lanes by_cn) {
    Vec sum = lane_vec_sum(gradient);
    sums[slot] += sum.x;
    sums[n + slot] += sum.y;
    sums[2 * n + slot] += sum.z;
    sums[TRIPLE_BY_CN * n + slot] += lanes_sum(by_cn);
}

/* The pairs of i gather their derivatives in two rows, which then go to the atoms. */
static void add_triples(const Functional *self, int i, double *sums) {
    int n = self->basis->n_slots;
    const Lanes *pairs = pairs_of(self, i);
    double *by_r2 = sums + TRIPLE_ROW_BY_R2 * n;
    double *energies = sums + TRIPLE_ROW_ENERGY * n;
    memset(by_r2, 0, 2 * (size_t)n * sizeof *by_r2);
    for (int j = i - 1; j > 0; j--) {
        if (pairs[j / LANES * N_PAIR_VALUES + PAIR_STRENGTH][j % LANES] == 0)
            continue;
        TripleSums t = sum_triples(self, i, j, sums);
        by_r2[j] += lanes_sum(t.by_r2);
        energies[j] += lanes_sum(t.energy);
        add_to_slot(sums, n, j, t.gradient, t.by_coordination);
    }
    TripleSums own = {0};
    for (int k = 0; k < i; k += LANES, pairs += N_PAIR_VALUES) {
        Lanes energy = lanes_load(energies + k);
        LaneVec r = lane_vec_sub(lane_vec_load(self->x + k, n), lane_vec_repeat(self->x + i, n));
        own.energy += energy;
        own.by_coordination += energy * pairs[PAIR_BY_ROW];
        own.gradient = lane_vec_add(own.gradient, -2.0 * lanes_load(by_r2 + k), r);
        lane_vec_add_to(sums + k, n, lane_vec_scale(2.0 * lanes_load(by_r2 + k), r));
        lanes_add_to(sums + TRIPLE_BY_CN * n + k, energy * pairs[PAIR_BY_LANE]);
    }
    add_to_slot(sums, n, i, own.gradient, own.by_coordination);
    sums[TRIPLE_ENERGY * n] += lanes_sum(own.energy) / 2;
}
