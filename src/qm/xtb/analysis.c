#include "qm/xtb/analysis.h"

#include "math/matrix.h"
#include "math/vector.h"

static void analyse_levels(const Spins *spins, QmAnalysis *analysis) {
    analysis->gap = INFINITY;
    for (const Orbitals *o = spins->orbitals; o < spins->orbitals + spins->n_spins; o++) {
        int m = o->n_electrons;
        if (m > 0 && m < o->n)
            analysis->gap = fmin(analysis->gap, o->levels[m] - o->levels[m - 1]);
        analysis->excited_electrons +=
            spins_weight(spins) * cblas_dasum(o->n - m, o->occupations + m, 1);
    }
}

/* Twice the sum over the spins of (P S)_ij (P S)_ji. */
static void add_bond_orders(Scf *scf, const Orbitals *orbitals, double *orders) {
    const Basis *basis = scf->basis;
    Submatrix product = scf->work.scratch[1];
    orbitals_density(orbitals, &scf->work, 1, scf->density);
    submatrix_mirror(scf->density, 1, scf->density, 1);
    multiply(&scf->work.multiplier, product, 1, scf->density, scf->spins.overlap, 0);
    for (int i = 0; i < basis->n_orbitals; i++)
        for (int j = 0; j < basis->n_orbitals; j++) {
            int a = basis_atom_of_orbital(basis, i);
            int b = basis_atom_of_orbital(basis, j);
            orders[a * basis->n_atoms + b] += (a != b) * 2 * spins_weight(&scf->spins) *
                                              submatrix_row(product, i)[j] *
                                              submatrix_row(product, j)[i];
        }
}

static double *by_atom(const Basis *basis, const double *by_shell) {
    double *sums = g_new(double, basis->n_atoms);
    for (int atom = 0; atom < basis->n_atoms; atom++)
        sums[atom] = basis_sum_shells(basis, by_shell, atom);
    return sums;
}

void xtb_analyse(Scf *scf, QmAnalysis *analysis) {
    const Basis *basis = scf->basis;
    analysis->n_basis_functions = basis->n_orbitals;
    if (!scf->is_placed || !scf_diagonalise(scf, &(Error){0}))
        return;
    analyse_levels(&scf->spins, analysis);
    analysis->charges[POPULATION_MULLIKEN] = by_atom(basis, scf->moments);
    if (scf->spins.n_spins == 2)
        analysis->spin_densities[POPULATION_MULLIKEN] = by_atom(basis, scf->moments + basis->spins);
    analysis->bond_orders = matrix_new((size_t)basis->n_atoms, (size_t)basis->n_atoms);
    for (int spin = 0; spin < scf->spins.n_spins; spin++)
        add_bond_orders(scf, &scf->spins.orbitals[spin], analysis->bond_orders);
}
