/* Electrostatics, dispersion and repulsion between two atoms. */
#pragma once

#include "qm/xtb/kernels/atom_pair.h"
#include "qm/xtb/kernels/quadrupole.h"

/* Two species' constants. */
typedef struct {
    const AtomGroup *own, *others;
    double softening[MOST_SHELLS][MOST_SHELLS]; /* bohr^2, added to r^2 in the Coulomb law */
    DispersionPair dispersion;
} TwoBody;

LANES_INLINE TwoBody two_body(const Functional *self, int group, const AtomGroup *others) {
    TwoBody t = {&self->basis->groups[group], others, .dispersion = {0}};
    const Species *a = t.own->species;
    const Species *b = others->species;
    for (int i = 0; i < a->n_shells; i++)
        for (int j = 0; j < b->n_shells; j++) {
            double sum = a->hardness[i] + b->hardness[j];
            double width =
                self->basis->gfn2 ? 2 / sum : sum / (2 * a->hardness[i] * b->hardness[j]);
            t.softening[i][j] = width * width;
        }
    t.dispersion = dispersion_pair(self->dispersion, a, b);
    return t;
}

/* The energy for a C6 of 1, with Becke and Johnson's damping. */
LANES_INLINE Radial dispersion_law(DispersionPair d, const AtomPair *pair) {
    double radius2 = d.radius * d.radius;
    Lanes r4 = pair->r2 * pair->r2;
    Lanes below6 = r4 * pair->r2 + radius2 * radius2 * radius2;
    Lanes below8 = r4 * r4 + radius2 * radius2 * radius2 * radius2;
    Lanes both = lanes_where(is_within(pair, TWO_BODY_CUTOFF), 1.0 / (below6 * below8));
    Lanes t6 = both * below8;
    Lanes t8 = both * below6;
    return (Radial){-t6 - d.c8_over_c6 * t8,
                    r4 * (6.0 * t6 * t6 + 8 * d.c8_over_c6 * pair->r2 * t8 * t8)};
}

typedef struct {
    Lanes charge;
    LaneVec dipole;
    Traceless quadrupole;
} Multipoles;

LANES_INLINE Multipoles multipoles_of_other(const Functional *self, int other) {
    int n = self->basis->n_slots;
    const double *from = self->moments + self->basis->multipoles + other;
    return (Multipoles){lanes_of(self->charges[other]), lane_vec_repeat(from, n),
                        traceless_repeat(from + 3 * n, n)};
}

/* The damped r^-3 and r^-5, and the derivatives of the dampings' logarithms by that of r. */
typedef struct {
    Lanes mean_radius, third, fifth, third_growth, fifth_growth;
} MultipoleLaws;

LANES_INLINE MultipoleLaws multipole_laws(const Functional *self, int group, int other,
                                          const AtomPair *pair) {
    Lanes radius = 0.5 * (lanes_load(self->radii + group * LANES) + self->radii[other]);
    Lanes ratio = radius * pair->inverse;
    Lanes below3 = 1.0 + 6.0 * ratio * ratio * ratio;
    Lanes below5 = 1.0 + (below3 - 1.0) * ratio;
    Lanes both = 1.0 / (below3 * below5);
    Lanes inverse2 = pair->inverse * pair->inverse;
    Lanes inverse3 = inverse2 * pair->inverse;
    return (MultipoleLaws){radius, both * below5 * inverse3, both * below3 * inverse3 * inverse2,
                           3.0 * (1.0 - both * below5), 4.0 * (1.0 - both * below3)};
}

LANES_INLINE void add_multipole_potentials(const Functional *self, int group, int other,
                                           const AtomPair *pair, Multipoles *sum) {
    Multipoles b = multipoles_of_other(self, other);
    MultipoleLaws law = multipole_laws(self, group, other, pair);
    LaneVec r = pair->r;
    Lanes along = lane_vec_dot(b.dipole, r);
    sum->charge +=
        law.third * along + law.fifth * lane_vec_dot(r, traceless_apply(b.quadrupole, r));
    sum->dipole = lane_vec_add(sum->dipole, -law.third * b.charge - 3.0 * law.fifth * along, r);
    sum->dipole = lane_vec_add(sum->dipole, law.fifth * pair->r2, b.dipole);
    LaneVec scaled = lane_vec_scale(law.fifth * b.charge, r);
    Lanes *of = sum->quadrupole.of;
    of[0] += scaled.x * r.x - scaled.z * r.z;
    of[1] += scaled.y * r.y - scaled.z * r.z;
    of[2] += 2.0 * scaled.x * r.y;
    of[3] += 2.0 * scaled.x * r.z;
    of[4] += 2.0 * scaled.y * r.z;
}

static void potentials(const Functional *self, int group, double *all) {
    const Basis *basis = self->basis;
    const AtomGroup *own = &basis->groups[group];
    int n = basis->n_slots;
    Lanes shells[MOST_SHELLS] = {0};
    Lanes by_weight[MOST_REFERENCES] = {0};
    Multipoles sum = {0};
    EACH_GROUP(basis, others) {
        TwoBody t = two_body(self, group, others);
        EACH_SLOT_OF(basis, others, other) {
            AtomPair pair = atom_pair(self, group, other);
            const double *charges = self->moments + others->first_shell + other % LANES;
            for (int i = 0; i < own->species->n_shells; i++)
                for (int j = 0; j < others->species->n_shells; j++)
                    shells[i] += charges[j * LANES] * lanes_rsqrt(pair.r2 + t.softening[i][j]);
            Lanes law = dispersion_law(t.dispersion, &pair).value;
            const double *c6 = self->c6 + other * self->dispersion->n_references;
            for (int i = 0; i < t.dispersion.n_references; i++)
                by_weight[i] += law * c6[t.dispersion.first + i];
            if (basis->gfn2)
                add_multipole_potentials(self, group, other, &pair, &sum);
        }
    }
    for (int i = 0; i < own->species->n_shells; i++)
        lanes_store(all + own->first_shell + i * LANES, shells[i] + sum.charge);
    for (int i = 0; i < MOST_REFERENCES; i++)
        lanes_store(self->by_weight + i * n + group * LANES, by_weight[i]);
    if (!basis->gfn2)
        return;
    double *multipoles = all + basis->multipoles + group * LANES;
    lane_vec_store(multipoles, n, sum.dipole);
    for (int i = 0; i < N_QUADRUPOLES; i++)
        lanes_store(multipoles + (3 + i) * n, sum.quadrupole.of[i]);
}

typedef struct {
    LaneVec gradient;
    Lanes by_radius, repulsion;
} TwoBodySums;

LANES_INLINE void add_multipole_gradient(const Functional *self, int group, int other,
                                         const AtomPair *pair, TwoBodySums *sums) {
    int n = self->basis->n_slots;
    const double *own = self->moments + self->basis->multipoles + group * LANES;
    Multipoles a = {lanes_load(self->charges + group * LANES), lane_vec_load(own, n),
                    traceless_load(own + 3 * n, n)};
    Multipoles b = multipoles_of_other(self, other);
    MultipoleLaws law = multipole_laws(self, group, other, pair);
    LaneVec r = pair->r;
    LaneVec first = lane_vec_add(lane_vec_scale(a.charge, b.dipole), -b.charge, a.dipole);
    LaneVec second = lane_vec_add(lane_vec_scale(a.charge, traceless_apply(b.quadrupole, r)),
                                  b.charge, traceless_apply(a.quadrupole, r));
    second = lane_vec_add(second, lane_vec_dot(a.dipole, b.dipole), r);
    second = lane_vec_add(second, -1.5 * lane_vec_dot(b.dipole, r), a.dipole);
    second = lane_vec_add(second, -1.5 * lane_vec_dot(a.dipole, r), b.dipole);
    Lanes e3 = law.third * lane_vec_dot(first, r);
    Lanes e5 = law.fifth * lane_vec_dot(second, r);
    Lanes growth = e3 * law.third_growth + e5 * law.fifth_growth;
    LaneVec g = lane_vec_add(sums->gradient, law.third, first);
    g = lane_vec_add(g, 2.0 * law.fifth, second);
    sums->gradient =
        lane_vec_add(g, (growth - 3.0 * e3 - 5.0 * e5) * pair->inverse * pair->inverse, r);
    sums->by_radius -= 0.5 * growth / law.mean_radius;
}

LANES_INLINE Radial repulsion_law(bool gfn2, const Species *a, const Species *b,
                                  const AtomPair *pair) {
    bool light = gfn2 && a->number <= 2 && b->number <= 2;
    Lanes r = pair->r2 * pair->inverse;
    Lanes exponent = sqrt(a->element->repulsion_exponent * b->element->repulsion_exponent) *
                     (light ? r : pair->r2 * lanes_rsqrt(r + 1e-30));
    Lanes energy = a->element->repulsion_charge * b->element->repulsion_charge * pair->inverse *
                   lanes_exp(-exponent);
    return (Radial){energy,
                    -(1.0 + (light ? 1 : 1.5) * exponent) * energy * pair->inverse * pair->inverse};
}

static void gradient(const Functional *self, int group) {
    const Basis *basis = self->basis;
    const AtomGroup *own = &basis->groups[group];
    TwoBodySums sums = {0};
    EACH_GROUP(basis, others) {
        TwoBody t = two_body(self, group, others);
        EACH_SLOT_OF(basis, others, other) {
            AtomPair pair = atom_pair(self, group, other);
            Radial repulsion = repulsion_law(basis->gfn2, own->species, others->species, &pair);
            Lanes slope = repulsion.slope + dispersion_law(t.dispersion, &pair).slope *
                                                pair_c6(self, t.dispersion,
                                                        self->weights.values + group * LANES,
                                                        self->c6, other);
            const double *charges = self->moments + others->first_shell + other % LANES;
            for (int i = 0; i < own->species->n_shells; i++)
                for (int j = 0; j < others->species->n_shells; j++) {
                    Lanes law = lanes_rsqrt(pair.r2 + t.softening[i][j]);
                    slope -= lanes_load(self->moments + own->first_shell + i * LANES) *
                             charges[j * LANES] * law * law * law;
                }
            sums.repulsion += repulsion.value;
            sums.gradient = lane_vec_add(sums.gradient, slope, pair.r);
            if (basis->gfn2)
                add_multipole_gradient(self, group, other, &pair, &sums);
        }
    }
    lane_vec_store(self->gradient + group * LANES, basis->n_slots, sums.gradient);
    lanes_store(self->by_radius + group * LANES, sums.by_radius);
    lanes_store(self->repulsion + group * LANES, sums.repulsion);
}
