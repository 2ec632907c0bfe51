#include "qm/xtb/integral_formula.h"

#include <math.h>
#include <string.h>

#define ROOT_TWELFTH 0.28867513459481288

typedef struct {
    double coefficient; /* 0 ends a polynomial */
    int powers[3];
} CartesianTerm;

typedef CartesianTerm Polynomial[4];

/* Real solid harmonics, from index l^2, for Gaussians that are normalised as 1, x and xy. */
static const Polynomial harmonics[] = {
    {{1, {0, 0, 0}}},
    {{1, {1, 0, 0}}},
    {{1, {0, 1, 0}}},
    {{1, {0, 0, 1}}},
    {{1, {1, 1, 0}}},
    {{1, {1, 0, 1}}},
    {{1, {0, 1, 1}}},
    {{0.5, {2, 0, 0}}, {-0.5, {0, 2, 0}}},
    {{2 * ROOT_TWELFTH, {0, 0, 2}}, {-ROOT_TWELFTH, {2, 0, 0}}, {-ROOT_TWELFTH, {0, 2, 0}}}};

static const Polynomial operators[N_OPERATORS] = {
    {{1, {0, 0, 0}}},
    {{1, {1, 0, 0}}},
    {{1, {0, 1, 0}}},
    {{1, {0, 0, 1}}},
    {{1, {2, 0, 0}}, {-0.5, {0, 2, 0}}, {-0.5, {0, 0, 2}}},
    {{1, {0, 2, 0}}, {-0.5, {2, 0, 0}}, {-0.5, {0, 0, 2}}},
    {{1.5, {1, 1, 0}}},
    {{1.5, {1, 0, 1}}},
    {{1.5, {0, 1, 1}}}};

static int count_below_degree(int degree) {
    return degree * (degree + 1) * (degree + 2) / 6;
}

static int monomial_index(const int powers[3]) {
    int rest = powers[1] + powers[2];
    return count_below_degree(powers[0] + rest) + rest * (rest + 1) / 2 + powers[2];
}

void monomials_list(Monomial monomials[MOST_MONOMIALS]) {
    monomials[0] = (Monomial){0, 0};
    for (int x = 0; x < MOST_DEGREE; x++)
        for (int y = 0; x + y < MOST_DEGREE; y++)
            for (int z = 0; x + y + z < MOST_DEGREE; z++)
                for (guint8 axis = 0; axis < 3; axis++) {
                    int powers[] = {x, y, z};
                    guint8 parent = (guint8)monomial_index(powers);
                    powers[axis]++;
                    monomials[monomial_index(powers)] = (Monomial){parent, axis};
                }
}

typedef struct {
    IntegralFormula *formula;
    int on_a[3], on_b[3]; /* the powers about each atom */
    double sums[MOST_MONOMIALS][MOST_RADIALS];
} Expansion;

static int radial_index(IntegralFormula *formula, RadialPowers powers) {
    for (int i = 0; i < formula->n_radials; i++)
        if (memcmp(&formula->radials[i], &powers, sizeof powers) == 0)
            return i;
    g_assert(formula->n_radials < MOST_RADIALS);
    formula->radials[formula->n_radials] = powers;
    return formula->n_radials++;
}

static int binomial(int n, int k) {
    return k ? binomial(n - 1, k - 1) * n / k : 1;
}

/* Along one axis, m + n of the factors are averaged over the Gaussian, and the others give R. */
static void expand(Expansion *e, int axis, double coefficient, RadialPowers radial, int powers[3]) {
    static const double moments[] = {1, 1, 3, 15};
    if (axis == 3) {
        e->sums[monomial_index(powers)][radial_index(e->formula, radial)] += coefficient;
        return;
    }
    int a = e->on_a[axis];
    int b = e->on_b[axis];
    for (int m = 0; m <= a; m++)
        for (int n = m % 2; n <= b; n += 2) {
            powers[axis] = a - m + b - n;
            expand(
                e, axis + 1, coefficient * binomial(a, m) * binomial(b, n) * moments[(m + n) / 2],
                (RadialPowers){radial.i + a - m, radial.j + b - n, radial.k + (m + n) / 2}, powers);
        }
}

static void expand_integral(Expansion *e, const Polynomial left, const Polynomial operator,
                            const Polynomial right) {
    for (const CartesianTerm *a = left; a->coefficient != 0; a++)
        for (const CartesianTerm *o = operator; o->coefficient != 0; o++)
            for (const CartesianTerm *b = right; b->coefficient != 0; b++) {
                for (int axis = 0; axis < 3; axis++) {
                    e->on_a[axis] = a->powers[axis] + o->powers[axis];
                    e->on_b[axis] = b->powers[axis];
                }
                expand(e, 0, a->coefficient * o->coefficient * b->coefficient, (RadialPowers){0},
                       (int[3]){0});
            }
}

static void take_terms(Expansion *e, GArray *terms) {
    for (int monomial = 0; monomial < e->formula->n_monomials; monomial++)
        for (int radial = 0; radial < e->formula->n_radials; radial++) {
            IntegralTerm term = {(guint16)monomial, (guint16)radial, 0, e->sums[monomial][radial]};
            if (fabs(term.coefficient) > 1e-12)
                g_array_append_val(terms, term);
            e->sums[monomial][radial] = 0;
        }
    g_array_index(terms, IntegralTerm, terms->len - 1).is_last = 1;
}

IntegralFormula integral_formula(int l_a, int l_b, int n_operators) {
    IntegralFormula formula = {.n_monomials =
                                   count_below_degree(l_a + l_b + (n_operators > 1 ? 3 : 1))};
    g_autofree Expansion *e = g_new0(Expansion, 1);
    e->formula = &formula;
    GArray *terms = g_array_new(FALSE, FALSE, sizeof(IntegralTerm));
    for (int a = l_a * l_a; a < (l_a + 1) * (l_a + 1); a++)
        for (int b = l_b * l_b; b < (l_b + 1) * (l_b + 1); b++)
            for (int o = 0; o < n_operators; o++) {
                expand_integral(e, harmonics[a], operators[o], harmonics[b]);
                take_terms(e, terms);
            }
    formula.n_terms = (int)terms->len;
    formula.terms = (IntegralTerm *)g_array_free(terms, FALSE);
    return formula;
}
