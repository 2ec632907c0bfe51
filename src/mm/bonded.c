#include "mm/bonded.h"

#include "chem/primitive.h"

#include <string.h>

static void spread(double *gradient, const int *atoms, const Vec *d, int n_atoms, double slope) {
    for (int i = 0; i < n_atoms; i++)
        vec_accumulate(gradient, atoms[i], slope, d[i]);
}

static double harmonic_energy(const GArray *terms, TermKind kind, const double *x,
                              double *gradient) {
    double energy = 0;
    for (guint i = 0; i < terms->len; i++) {
        const Term *term = &g_array_index(terms, Term, i);
        Vec d[3];
        double value = kind == TERM_ANGLE ? geometry_bend(x, term->atoms, d)
                                          : geometry_stretch(x, term->atoms, d);
        double strain = value - term->harmonic.rest;
        energy += term->harmonic.k * strain * strain;
        spread(gradient, term->atoms, d, kind == TERM_ANGLE ? 3 : 2, 2 * term->harmonic.k * strain);
    }
    return energy;
}

static bool same_torsion(const Term *a, const Term *b) {
    return memcmp(a->atoms, b->atoms, 4 * sizeof *a->atoms) == 0;
}

/* The multiple angle comes from repeated rotation, which needs no trigonometry. */
Turn torsion_argument(const Term *term, Turn turn) {
    Turn shifted = {term->torsion.cos_phase, -term->torsion.sin_phase};
    for (int i = 0; i < term->torsion.n; i++)
        shifted = (Turn){shifted.cos * turn.cos - shifted.sin * turn.sin,
                         shifted.sin * turn.cos + shifted.cos * turn.sin};
    return shifted;
}

static double fourier_term(const Term *term, Turn turn, double *slope) {
    Turn shifted = torsion_argument(term, turn);
    *slope -= term->torsion.k * term->torsion.n * shifted.sin;
    return term->torsion.k * (1 + shifted.cos);
}

static double torsion_energy(const GArray *terms, const double *x, double *gradient) {
    double energy = 0;
    for (guint i = 0; i < terms->len;) {
        const Term *first = &g_array_index(terms, Term, i);
        Vec d[4];
        Turn turn = geometry_torsion(x, first->atoms, d);
        double slope = 0;
        for (; i < terms->len && same_torsion(first, &g_array_index(terms, Term, i)); i++)
            energy += fourier_term(&g_array_index(terms, Term, i), turn, &slope);
        spread(gradient, first->atoms, d, 4, slope);
    }
    return energy;
}

static double pair_energy(const GArray *terms, const double *x, double *gradient) {
    double energy = 0;
    for (guint i = 0; i < terms->len; i++) {
        const Term *term = &g_array_index(terms, Term, i);
        Vec d[2];
        double r1 = 1 / geometry_stretch(x, term->atoms, d);
        double r2 = r1 * r1;
        double r6 = r2 * r2 * r2;
        double coulomb = term->pair.qq * r1;
        double repulsion = term->pair.a * r6 * r6;
        double dispersion = term->pair.b * r6;
        double induction = term->pair.c * r2 * r2;
        energy += coulomb + repulsion - dispersion - induction;
        spread(gradient, term->atoms, d, 2,
               (6 * dispersion + 4 * induction - 12 * repulsion - coulomb) * r1);
    }
    return energy;
}

static double map_energy(const GArray *terms, CmapSpline *const *splines, const double *x,
                         double *gradient) {
    double energy = 0;
    for (guint i = 0; i < terms->len; i++) {
        const Term *term = &g_array_index(terms, Term, i);
        Vec d[2][4];
        double angles[2];
        for (int t = 0; t < 2; t++) {
            Turn turn = geometry_torsion(x, term->atoms + t, d[t]);
            angles[t] = atan2(turn.sin, turn.cos);
        }
        CmapPoint point = cmap_at(splines[term->map], angles[0], angles[1]);
        energy += point.energy;
        for (int t = 0; t < 2; t++)
            spread(gradient, term->atoms + t, d[t], 4, point.slopes[t]);
    }
    return energy;
}

double bonded_energy(GArray *const terms[N_TERM_KINDS], CmapSpline *const *splines, const double *x,
                     double *gradient) {
    double energy = harmonic_energy(terms[TERM_BOND], TERM_BOND, x, gradient);
    energy += harmonic_energy(terms[TERM_ANGLE], TERM_ANGLE, x, gradient);
    energy += harmonic_energy(terms[TERM_TETHER], TERM_TETHER, x, gradient);
    energy += torsion_energy(terms[TERM_TORSION], x, gradient);
    energy += pair_energy(terms[TERM_PAIR14], x, gradient);
    energy += pair_energy(terms[TERM_PAIR], x, gradient);
    return energy + map_energy(terms[TERM_CMAP], splines, x, gradient);
}

void bonded_primitives(GArray *const terms[N_TERM_KINDS], const double *x, GArray *primitives) {
    for (guint i = 0; i < terms[TERM_BOND]->len; i++) {
        const Term *term = &g_array_index(terms[TERM_BOND], Term, i);
        primitives_add_stretch(primitives, term->atoms, 2 * fabs(term->harmonic.k));
    }
    for (guint i = 0; i < terms[TERM_ANGLE]->len; i++) {
        const Term *term = &g_array_index(terms[TERM_ANGLE], Term, i);
        primitives_add_bend(primitives, x, term->atoms, 2 * fabs(term->harmonic.k));
    }
    /* A torsion's stiffness is the largest curvature of its terms: they often work against each
     * other. */
    const GArray *torsions = terms[TERM_TORSION];
    for (guint i = 0; i < torsions->len;) {
        const Term *first = &g_array_index(torsions, Term, i);
        double k = 0;
        for (; i < torsions->len && same_torsion(first, &g_array_index(torsions, Term, i)); i++) {
            const Term *term = &g_array_index(torsions, Term, i);
            k = fmax(k, fabs(term->torsion.k) * term->torsion.n * term->torsion.n);
        }
        primitives_add_torsion(primitives, x, first->atoms, k);
    }
}
