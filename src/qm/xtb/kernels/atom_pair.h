/* A group's atoms across the lanes, and one other atom. */
#pragma once

#include "math/lanes.h"
#include "qm/xtb/functional_ops.h"

#define EACH_SLOT_OF(basis, group, slot)                                                           \
    for (int(slot) = (int)((group) - (basis)->groups) * LANES, end_ = (slot) + (group)->count;     \
         (slot) < end_; (slot)++)
#define EACH_GROUP(basis, group)                                                                   \
    for (const AtomGroup *(group) = (basis)->groups;                                               \
         (group) < (basis)->groups + (basis)->n_groups; (group)++)

typedef struct {
    LaneVec r; /* from the other atom */
    Lanes r2;
    Lanes inverse;   /* 1 / r, or 0 for the atom itself */
    Lanes r2_cutoff; /* infinite for the atom itself */
} AtomPair;

LANES_INLINE AtomPair atom_pair(const Functional *self, int group, int other) {
    int n = self->basis->n_slots;
    LaneMask same = lanes_index() == (double)(other - group * LANES);
    LaneVec r = lane_vec_sub(lane_vec_load(self->x + group * LANES, n),
                             lane_vec_repeat(self->x + other, n));
    LaneVec held = lane_vec_sub(lane_vec_load(self->x_cutoffs + group * LANES, n),
                                lane_vec_repeat(self->x_cutoffs + other, n));
    Lanes r2 = lane_vec_dot(r, r);
    return (AtomPair){r, r2, lanes_where(~same, lanes_rsqrt(r2 + 1e-30)),
                      lanes_choose(same, lanes_of(INFINITY), lane_vec_dot(held, held))};
}

LANES_INLINE LaneMask is_within(const AtomPair *pair, double cutoff) {
    return pair->r2_cutoff <= cutoff * cutoff;
}

/* A function of the distance. */
typedef struct {
    Lanes value;
    Lanes slope; /* over r, so that it times the vector is the gradient */
} Radial;

/* What the dispersion between two species needs. */
typedef struct {
    int first, n_references; /* those of the group's species */
    double radius;           /* bohr, of the damping */
    double c8_over_c6;       /* with its weight */
} DispersionPair;

LANES_INLINE DispersionPair dispersion_pair(const Dispersion *d, const Species *own,
                                            const Species *other) {
    ptrdiff_t s = own - d->basis->species;
    double ratio = 3 * d->sizes[s] * d->sizes[other - d->basis->species];
    return (DispersionPair){d->first[s], d->first[s + 1] - d->first[s], d->a1 * sqrt(ratio) + d->a2,
                            d->s8 * ratio};
}

/* Of the group's `weights` with one row of dispersion_blend. */
LANES_INLINE Lanes pair_c6(const Functional *self, DispersionPair d, const double *weights,
                           const double *blended, int other) {
    const double *row = blended + other * self->dispersion->n_references + d.first;
    Lanes sum = {0};
    for (int i = 0; i < d.n_references; i++)
        sum += lanes_load(weights + i * self->basis->n_slots) * row[i];
    return sum;
}
