/* The overlap, dipole and quadrupole integrals between two shells, as polynomials.
 *
 * Two Gaussians with exponents a and b, on atoms A and B, make one with the exponent p = a + b at
 * A + t R, where R = B - A and t = b / p. So each integral, with its operator taken about A, is a
 * sum of terms: a monomial in R, times a radial function
 *
 *   sum over the primitives of  c t^i (t - 1)^j (1 / 2p)^k exp(-a t R^2).
 *
 * The terms depend only on the two angular momenta, and are expanded here by the binomial theorem.
 */
#pragma once

#include <glib.h>

enum { N_OPERATORS = 9, MOST_DEGREE = 6, MOST_MONOMIALS = 84, MOST_RADIALS = 40 };

/* A monomial is an earlier one times a component of R. The first is 1. */
typedef struct {
    guint8 parent, axis;
} Monomial;

typedef struct {
    guint16 monomial, radial;
    guint32 is_last; /* of its integral */
    double coefficient;
} IntegralTerm;

typedef struct {
    int i, j, k;
} RadialPowers;

/* Its integrals run over A's functions, B's, and the operators: 1, and the multipoles of basis.h.
 */
typedef struct {
    int n_monomials, n_radials, n_terms;
    RadialPowers radials[MOST_RADIALS];
    IntegralTerm *terms;
} IntegralFormula;

/* By rising degree. */
void monomials_list(Monomial monomials[MOST_MONOMIALS]);
/* For 1 or N_OPERATORS operators. The caller frees the terms. */
IntegralFormula integral_formula(int l_a, int l_b, int n_operators);
