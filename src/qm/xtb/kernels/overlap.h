/* The integrals of a tile from their formulas, and their gradient by the same steps in reverse. */
#pragma once

#include "qm/xtb/kernels/tile.h"

typedef struct {
    Lanes r[3], r2;
    Lanes stretch; /* the root of the distance over the sum of the radii */
    Lanes monomials[MOST_MONOMIALS];
} Separation;

LANES_INLINE void separate(const Integrals *self, const Tile *tile, const TilePlace *place,
                           Separation *s) {
    s->r[0] = place->r.x;
    s->r[1] = place->r.y;
    s->r[2] = place->r.z;
    s->r2 = lane_vec_dot(place->r, place->r);
    s->stretch = lanes_rsqrt(tile->pair->radius * lanes_rsqrt(s->r2 + 1e-30));
    s->monomials[0] = lanes_where(place->within, lanes_of(1));
    for (int m = 1; m < tile->pair->n_monomials; m++) {
        Monomial monomial = self->pairs->monomials[m];
        s->monomials[m] = s->monomials[monomial.parent] * s->r[monomial.axis];
    }
}

/* Returns how many reach the tile. */
LANES_INLINE int primitives_of(const Tile *tile, const ShellPair *shells, Lanes r2,
                               Lanes *gaussians) {
    int n = 0;
    for (; n < shells->n_primitives && tile->nearest < shells->reaches[n]; n++)
        gaussians[n] = lanes_exp(-shells->exponents[n] * r2);
    return n;
}

LANES_INLINE void sum_radials(const ShellPair *shells, int n, const Lanes *gaussians,
                              Lanes *radials) {
    for (int r = 0; r < shells->formula->n_radials; r++) {
        const double *weights = shells->weights + r * shells->n_primitives;
        Lanes sum = {0};
        for (int k = 0; k < n; k++)
            sum += weights[k] * gaussians[k];
        radials[r] = sum;
    }
}

static void compute_tile(const Integrals *self, int slot, const Tile *tile) {
    TilePlace place = tile_place(self, slot, tile);
    Separation s;
    separate(self, tile, &place, &s);
    Lanes *values = (Lanes *)(self->values + tile->offset);
    EACH_SHELL_PAIR(tile, shells) {
        Lanes gaussians[MOST_PRIMITIVE_PAIRS];
        Lanes radials[MOST_RADIALS];
        sum_radials(shells, primitives_of(tile, shells, s.r2, gaussians), gaussians, radials);
        *values++ = lanes_choose(place.same, lanes_of(1),
                                 shells->hueckel * (1.0 + shells->polynomial_a * s.stretch) *
                                     (1.0 + shells->polynomial_b * s.stretch));
        const IntegralTerm *term = shells->formula->terms;
        for (const IntegralTerm *end = term + shells->formula->n_terms; term < end;) {
            Lanes sum = {0};
            do
                sum += term->coefficient * s.monomials[term->monomial] * radials[term->radial];
            while (!term++->is_last);
            *values++ = sum;
        }
    }
}

static void compute_row(const Integrals *self, int slot) {
    EACH_TILE(self, slot, tile) compute_tile(self, slot, tile);
}

/* The derivatives of a tile's energy, as they are gathered. */
typedef struct {
    TilePlace place;
    Lanes factors[N_OPERATORS];
    Lanes by_monomial[MOST_MONOMIALS], by_r2;
    Lanes moments[4]; /* the electrons between the atoms, and their dipole about A */
    const Integrals *integrals;
    const Tile *tile;
    Submatrix density, weighted_density;
} TileGradient;

/* Takes the derivatives by each integral back to the monomials and the radial functions. */
LANES_INLINE const Lanes *reverse_terms(TileGradient *g, const Separation *s,
                                        const ShellPair *shells, Lanes of_overlap,
                                        const Lanes *values, const Lanes *radials,
                                        const Lanes *slopes) {
    int n_operators = g->integrals->pairs->n_operators;
    const IntegralTerm *term = shells->formula->terms;
    Lanes by_r2 = {0};
    for (int i = 0; i < shells->n_a; i++) {
        const double *density = elements_of(g->density, &g->place, shells, i);
        const double *weighted = elements_of(g->weighted_density, &g->place, shells, i);
        for (int j = 0; j < shells->n_b; j++, values += n_operators) {
            Lanes p = lanes_load(density + j * g->place.other->count);
            Lanes w = lanes_load(weighted + j * g->place.other->count);
            for (int k = 0; k < MIN(n_operators, 4); k++)
                g->moments[k] += p * values[k];
            for (int k = 0; k < n_operators; k++) {
                Lanes by_integral = k ? p * g->factors[k] : p * of_overlap - w;
                do {
                    Lanes by_term = term->coefficient * by_integral;
                    g->by_monomial[term->monomial] += by_term * radials[term->radial];
                    by_r2 += by_term * s->monomials[term->monomial] * slopes[term->radial];
                } while (!term++->is_last);
            }
        }
    }
    g->by_r2 += by_r2;
    return values;
}

static const Lanes *reverse_shell_pair(TileGradient *g, const Separation *s,
                                       const ShellPair *shells, const double *potentials,
                                       const Lanes *values) {
    Lanes gaussians[MOST_PRIMITIVE_PAIRS];
    Lanes radials[MOST_RADIALS];
    Lanes slopes[MOST_RADIALS];
    int n = primitives_of(g->tile, shells, s->r2, gaussians);
    sum_radials(shells, n, gaussians, radials);
    for (int k = 0; k < n; k++)
        gaussians[k] *= -shells->exponents[k];
    sum_radials(shells, n, gaussians, slopes);
    int hueckel = g->integrals->basis->hueckel;
    const double *on_a = potentials + shell_of_a(&g->place, shells);
    const double *on_b = potentials + shells_of_b(&g->place, shells);
    Lanes level = 0.5 * (on_a[hueckel] + lanes_load(on_b + hueckel));
    Lanes of_overlap = g->factors[0] + *values * level - 0.5 * (*on_a + lanes_load(on_b));
    Lanes before = g->moments[0];
    values = reverse_terms(g, s, shells, of_overlap, values + 1, radials, slopes);
    double a = shells->polynomial_a;
    double b = shells->polynomial_b;
    g->by_r2 += (g->moments[0] - before) * level * shells->hueckel *
                (a + b + 2 * a * b * s->stretch) * s->stretch / (4.0 * s->r2 + 1e-30);
    return values;
}

/* B's multipoles move with it. */
LANES_INLINE LaneVec origin_gradient(const TileGradient *g, const double *on_b, int stride) {
    LaneVec dipole = lane_vec_add((LaneVec){g->moments[1], g->moments[2], g->moments[3]},
                                  -g->moments[0], g->place.r);
    Traceless field = traceless_of_potentials(traceless_load(on_b + 3 * stride, stride));
    return lane_vec_add(traceless_apply(field, dipole), 0.5 * g->moments[0],
                        lane_vec_load(on_b, stride));
}

static LaneVec tile_gradient(TileGradient *g, int slot, const double *potentials) {
    const Integrals *self = g->integrals;
    const Basis *basis = self->basis;
    const double *on_b = potentials + basis->multipoles + g->tile->group * LANES;
    Separation s;
    separate(self, g->tile, &g->place, &s);
    int n_monomials = g->tile->pair->n_monomials;
    memset(g->by_monomial, 0, (size_t)n_monomials * sizeof(Lanes));
    memset(g->moments, 0, sizeof g->moments);
    g->by_r2 = g->factors[0] = (Lanes){0};
    if (basis->gfn2)
        multipole_factors(basis, potentials + basis->multipoles + slot, on_b, g->place.r,
                          g->factors);
    const Lanes *values = (const Lanes *)(self->values + g->tile->offset);
    EACH_SHELL_PAIR(g->tile, shells) values = reverse_shell_pair(g, &s, shells, potentials, values);
    Lanes by_axis[3] = {0};
    for (int m = n_monomials - 1; m > 0; m--) {
        Monomial monomial = self->pairs->monomials[m];
        g->by_monomial[monomial.parent] += g->by_monomial[m] * s.r[monomial.axis];
        by_axis[monomial.axis] += g->by_monomial[m] * s.monomials[monomial.parent];
    }
    LaneVec sum =
        lane_vec_add((LaneVec){by_axis[0], by_axis[1], by_axis[2]}, 2.0 * g->by_r2, g->place.r);
    if (basis->gfn2)
        sum = lane_vec_add(sum, lanes_of(1), origin_gradient(g, on_b, basis->n_slots));
    return lane_vec_scale(lanes_of(tile_weight(&g->place)), sum);
}

static void gradient_row(const Integrals *self, int slot, const double *potentials,
                         Submatrix density, Submatrix weighted_density) {
    TileGradient g = {.integrals = self, .density = density, .weighted_density = weighted_density};
    EACH_TILE(self, slot, tile) {
        g.tile = tile;
        g.place = tile_place(self, slot, tile);
        lane_vec_store(self->tile_gradients + 3 * LANES * (tile - self->tiles), LANES,
                       tile_gradient(&g, slot, potentials));
    }
}
