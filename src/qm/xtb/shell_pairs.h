/* What the integrals and the extended Hueckel term need for each two shells of each two species. */
#pragma once

#include "qm/xtb/basis.h"
#include "qm/xtb/integral_formula.h"

enum { MOST_PRIMITIVE_PAIRS = 49 }; /* GFN1's second shell of hydrogen has seven primitives */

typedef struct {
    const IntegralFormula *formula;
    int a, b;         /* the shells */
    int n_a, n_b;     /* their functions */
    int n_primitives; /* pairs of them, by falling reach */
    double exponents[MOST_PRIMITIVE_PAIRS];
    double reaches[MOST_PRIMITIVE_PAIRS]; /* bohr^2: beyond this, one adds nothing */
    double *weights;                      /* [n_radials][n_primitives] */
    double hueckel;                       /* the factor of the mean level and the overlap */
    double polynomial_a, polynomial_b;
} ShellPair;

typedef struct {
    int n_shell_pairs, n_monomials;
    ShellPair shell_pairs[MOST_SHELLS * MOST_SHELLS];
    double reach;     /* bohr^2: atoms that are farther apart have no integrals */
    double radius;    /* bohr: the sum of the atomic radii */
    size_t n_vectors; /* that the integrals of an atom with a group take */
} SpeciesPair;

typedef struct {
    const Basis *basis;
    int n_operators;
    Monomial monomials[MOST_MONOMIALS];
    IntegralFormula formulas[3][3];
    SpeciesPair *pairs; /* a lower triangle */
} ShellPairs;

ShellPairs *shell_pairs_new(const Basis *basis);
void shell_pairs_free(ShellPairs *pairs);

/* The first species is not before the second. */
static inline const SpeciesPair *species_pair(const ShellPairs *pairs, const Species *a,
                                              const Species *b) {
    ptrdiff_t row = a - pairs->basis->species;
    return &pairs->pairs[row * (row + 1) / 2 + (b - pairs->basis->species)];
}
