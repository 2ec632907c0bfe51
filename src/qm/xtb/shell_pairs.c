#include "qm/xtb/shell_pairs.h"

#include "chem/element.h"
#include "math/vector.h"

#include <stdlib.h>

/* Atoms whose overlaps are all below the first are left out, and so is a primitive that gives less
 * than the second. The density between such atoms is small too, so the energy steps by 1e-10. */
#define LEAST_OVERLAP 3e-8
#define LEAST_PRIMITIVE 1e-10

typedef struct {
    int l, size;
    double exponents[MOST_GAUSSIANS + 1], coefficients[MOST_GAUSSIANS + 1];
} Contraction;

static Contraction slater_function(const XtbShell *shell) {
    const StoExpansion *sto = sto_expansions;
    while (sto->n != shell->n || sto->l != shell->l || sto->n_gaussians != shell->n_gaussians)
        sto++;
    Contraction c = {shell->l, .size = sto->n_gaussians};
    for (int i = 0; i < c.size; i++) {
        double a = c.exponents[i] = sto->exponents[i] * shell->zeta * shell->zeta;
        c.coefficients[i] = sto->coefficients[i] * pow(2 * a / G_PI, 0.75) * pow(4 * a, c.l / 2.0);
    }
    return c;
}

/* Of two s functions on one atom. */
static double overlap_on_site(const Contraction *a, const Contraction *b) {
    double sum = 0;
    for (int i = 0; i < a->size; i++)
        for (int j = 0; j < b->size; j++)
            sum += a->coefficients[i] * b->coefficients[j] *
                   pow(G_PI / (a->exponents[i] + b->exponents[j]), 1.5);
    return sum;
}

/* The second s shell of hydrogen in GFN1. */
static bool is_polarisation(const Species *species, int shell) {
    return shell > 0 && species->element->shells[shell].l == species->element->shells[0].l;
}

static Contraction contraction_of(const Species *species, int shell) {
    Contraction c = slater_function(&species->element->shells[shell]);
    if (!is_polarisation(species, shell))
        return c;
    Contraction valence = slater_function(&species->element->shells[0]);
    double overlap = overlap_on_site(&c, &valence);
    for (int i = 0; i < valence.size; i++, c.size++) {
        c.exponents[c.size] = valence.exponents[i];
        c.coefficients[c.size] = -overlap * valence.coefficients[i];
    }
    vector_scale((size_t)c.size, c.coefficients, 1 / sqrt(overlap_on_site(&c, &c)));
    return c;
}

static double transition_metal_factor(int number) {
    if (number >= 21 && number <= 29)
        return 1.1;
    return (number >= 39 && number <= 47) || (number >= 57 && number <= 79) ? 1.2 : 0;
}

static double gfn1_pair_factor(int a, int b) {
    static const struct {
        int heavier, lighter;
        double factor;
    } special[] = {{1, 1, 0.96},  {5, 1, 0.95}, {7, 1, 1.04}, {14, 7, 1.01},
                   {15, 5, 0.97}, {28, 1, 0.9}, {75, 1, 0.8}, {78, 1, 0.8}};
    for (size_t i = 0; i < G_N_ELEMENTS(special); i++)
        if (special[i].heavier == MAX(a, b) && special[i].lighter == MIN(a, b))
            return special[i].factor;
    double factors[] = {transition_metal_factor(a), transition_metal_factor(b)};
    return factors[0] > 0 && factors[1] > 0 ? (factors[0] + factors[1]) / 2 : 1;
}

static double hueckel_factor(bool gfn2, const Species *a, int shell_a, const Species *b,
                             int shell_b) {
    static const double by_l[2][3][3] = {
        {{1.85, 2.08, 1.925}, {2.08, 2.25, 2.125}, {1.925, 2.125, 2.0}},
        {{1.85, 2.04, 2.0}, {2.04, 2.23, 2.0}, {2.0, 2.0, 2.23}}};
    const double polarisation = 2.85;
    const XtbShell *s = &a->element->shells[shell_a];
    const XtbShell *t = &b->element->shells[shell_b];
    if (is_polarisation(a, shell_a) || is_polarisation(b, shell_b))
        return ((is_polarisation(a, shell_a) ? polarisation : by_l[gfn2][s->l][s->l]) +
                (is_polarisation(b, shell_b) ? polarisation : by_l[gfn2][t->l][t->l])) /
               2;
    double polarity = pow(a->element->electronegativity - b->element->electronegativity, 2);
    return by_l[gfn2][s->l][t->l] *
           (gfn2 ? (1 + 0.02 * polarity) * sqrt(2 * sqrt(s->zeta * t->zeta) / (s->zeta + t->zeta))
                 : (1 - 0.007 * polarity) * gfn1_pair_factor(a->number, b->number));
}

typedef struct {
    double reach, exponent, prefactor, t, variance;
} PrimitivePair;

/* The squared distance at which the primitives' overlap has fallen to `least`. */
static double reach_of(const PrimitivePair *p, int l_a, int l_b, double least) {
    double r2 = 1 / p->exponent;
    for (int i = 0; i < 4; i++) {
        double size =
            fabs(p->prefactor) * pow(p->t * sqrt(r2), l_a) * pow((1 - p->t) * sqrt(r2), l_b);
        r2 = fmax(log(size / least), 1) / p->exponent;
    }
    return r2;
}

static int by_falling_reach(const void *first, const void *second) {
    double a = ((const PrimitivePair *)first)->reach;
    double b = ((const PrimitivePair *)second)->reach;
    return (a < b) - (a > b);
}

/* Returns how far the shells reach. */
static double add_primitives(ShellPair *pair, const Contraction *a, const Contraction *b) {
    PrimitivePair primitives[MOST_PRIMITIVE_PAIRS];
    double reach = 0;
    int n = pair->n_primitives = a->size * b->size;
    for (int k = 0; k < n; k++) {
        double alpha = a->exponents[k / b->size];
        double beta = b->exponents[k % b->size];
        double sum = alpha + beta;
        PrimitivePair *p = &primitives[k];
        *p = (PrimitivePair){0, alpha * beta / sum,
                             a->coefficients[k / b->size] * b->coefficients[k % b->size] *
                                 pow(G_PI / sum, 1.5),
                             beta / sum, 1 / (2 * sum)};
        p->reach = reach_of(p, a->l, b->l, LEAST_PRIMITIVE);
        reach = fmax(reach, reach_of(p, a->l, b->l, LEAST_OVERLAP));
    }
    qsort(primitives, (size_t)n, sizeof *primitives, by_falling_reach);
    pair->weights = g_new(double, n * pair->formula->n_radials);
    for (int k = 0; k < n; k++) {
        const PrimitivePair *p = &primitives[k];
        pair->exponents[k] = p->exponent;
        pair->reaches[k] = p->reach;
        for (int r = 0; r < pair->formula->n_radials; r++) {
            RadialPowers powers = pair->formula->radials[r];
            pair->weights[r * n + k] = p->prefactor * pow(p->t, powers.i) *
                                       pow(p->t - 1, powers.j) * pow(p->variance, powers.k);
        }
    }
    return reach;
}

static void add_shell_pair(ShellPairs *pairs, SpeciesPair *pair, const Species *a, int s,
                           const Species *b, int t) {
    Contraction left = contraction_of(a, s);
    Contraction right = contraction_of(b, t);
    ShellPair *shells = &pair->shell_pairs[pair->n_shell_pairs++];
    IntegralFormula *formula = &pairs->formulas[left.l][right.l];
    if (!formula->terms)
        *formula = integral_formula(left.l, right.l, pairs->n_operators);
    *shells = (ShellPair){formula,
                          s,
                          t,
                          2 * left.l + 1,
                          2 * right.l + 1,
                          .hueckel = hueckel_factor(pairs->basis->gfn2, a, s, b, t),
                          .polynomial_a = a->element->shells[s].polynomial,
                          .polynomial_b = b->element->shells[t].polynomial};
    pair->reach = fmax(pair->reach, add_primitives(shells, &left, &right));
    pair->n_monomials = MAX(pair->n_monomials, shells->formula->n_monomials);
    pair->n_vectors += (size_t)(1 + shells->n_a * shells->n_b * pairs->n_operators);
}

ShellPairs *shell_pairs_new(const Basis *basis) {
    ShellPairs *pairs = g_new0(ShellPairs, 1);
    pairs->basis = basis;
    pairs->n_operators = basis->gfn2 ? N_OPERATORS : 1;
    monomials_list(pairs->monomials);
    SpeciesPair *pair = pairs->pairs =
        g_new0(SpeciesPair, basis->n_species * (basis->n_species + 1) / 2);
    for (const Species *a = basis->species; a < basis->species + basis->n_species; a++)
        for (const Species *b = basis->species; b <= a; b++, pair++) {
            pair->radius = a->atomic_radius + b->atomic_radius;
            for (int s = 0; s < a->n_shells; s++)
                for (int t = 0; t < b->n_shells; t++)
                    add_shell_pair(pairs, pair, a, s, b, t);
        }
    return pairs;
}

void shell_pairs_free(ShellPairs *pairs) {
    int n_species = pairs->basis->n_species;
    for (int i = 0; i < n_species * (n_species + 1) / 2; i++)
        for (int k = 0; k < pairs->pairs[i].n_shell_pairs; k++)
            g_free(pairs->pairs[i].shell_pairs[k].weights);
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++)
            g_free(pairs->formulas[a][b].terms);
    g_free(pairs->pairs);
    g_free(pairs);
}
