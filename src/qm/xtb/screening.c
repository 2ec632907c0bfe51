#include "qm/xtb/screening.h"

#include "math/vector.h"
#include "qm/xtb/frontier_model.h"

#include <lapacke.h>

enum { MOST_MODELLED = 24 }; /* levels of the frontier, on each side of the Fermi level */

/* 1 / gap as a sum of exponentials, to 3% from 0.2 to 1.5 hartree. Each is a product of a factor
 * for the occupied level and one for the empty level, so the sum over pairs is two matrix products.
 * The last term reaches the narrower gaps of a frontier. */
static const struct {
    double weight, rate;
} laplace[] = {{2.309, 0.847}, {9.805, 6.07}, {45, 35}};

struct Screening {
    Submatrix coulomb;
    Submatrix inverse; /* of 1 - X K, turned over */
};

/* Sums the outer products of two sets of rows, with weights. */
static void weighted_product(OrbitalWork *work, Submatrix out, Submatrix a, Submatrix b,
                             const double *weights, unsigned flags) {
    Submatrix scaled = submatrix_corner(work->scratch[3], b.rows, b.columns);
    submatrix_assign(scaled, b);
    for (int i = 0; i < b.rows; i++)
        vector_scale((size_t)b.columns, submatrix_row(scaled, i), weights[i]);
    multiply(&work->multiplier, out, 1, a, scaled, TRANSPOSE_A | flags);
}

/* Adds to the shells' matrix the sum over i and a of (first_i second_i) (third_a fourth_a), element
 * by element. If both are symmetric, one triangle stands for the two. */
static void add_pair_sum(const Spins *spins, const Orbitals *o, const Submatrix factors[4],
                         const double *weights, double factor, Submatrix sum) {
    OrbitalWork *work = spins->work;
    const int *shell_of = spins->basis->shell_of_orbital;
    unsigned lower = factors[0].at == factors[1].at ? LOWER_RESULT : 0;
    int m = o->n_electrons;
    weighted_product(work, work->scratch[1], submatrix_rows(factors[0], 0, m),
                     submatrix_rows(factors[1], 0, m), weights, lower);
    weighted_product(work, work->scratch[2], submatrix_rows(factors[2], m, o->n),
                     submatrix_rows(factors[3], m, o->n), weights + m, lower);
    for (int i = 0; i < o->n; i++) {
        const double *occupied = submatrix_row(work->scratch[1], i);
        const double *empty = submatrix_row(work->scratch[2], i);
        double *row = submatrix_row(sum, shell_of[i]);
        for (int j = 0; j < (lower ? i + 1 : o->n); j++)
            row[shell_of[j]] += (lower && j == i ? factor / 2 : factor) * occupied[j] * empty[j];
    }
}

/* Half of it: the other half is its transpose. A pair's Mulliken population is (c_i d_a + d_i c_a)
 * / 2, where d is the orbital times the overlap matrix. */
static void add_susceptibility(const Spins *spins, const Orbitals *o, Submatrix half) {
    if (o->n_electrons == 0 || o->n_electrons == o->n)
        return;
    Submatrix c = o->coefficients;
    Submatrix d = spins->work->scratch[0];
    multiply(&spins->work->multiplier, d, 1, c, spins->overlap, 0);
    double fermi_level = (o->levels[o->n_electrons - 1] + o->levels[o->n_electrons]) / 2;
    g_autofree double *weights = vector_new((size_t)o->n);
    for (size_t k = 0; k < G_N_ELEMENTS(laplace) - (o->frontier == o->frontier_end); k++) {
        for (int i = 0; i < o->n; i++)
            weights[i] = exp(-laplace[k].rate * fabs(o->levels[i] - fermi_level));
        double factor = -spins_weight(spins) * laplace[k].weight / 2;
        add_pair_sum(spins, o, (Submatrix[]){c, c, d, d}, weights, factor, half);
        add_pair_sum(spins, o, (Submatrix[]){d, d, c, c}, weights, factor, half);
        add_pair_sum(spins, o, (Submatrix[]){c, d, d, c}, weights, factor, half);
    }
}

Screening *screening_new(const Spins *spins, const Functional *functional, const double *moments) {
    int n = spins->basis->n_shells;
    Screening *self = g_atomic_rc_box_new(Screening);
    *self = (Screening){submatrix_new(n, n), submatrix_new(n, n)};
    functional_coulomb_matrix(functional, moments, self->coulomb);
    g_auto(Submatrix) half = submatrix_new(n, n);
    for (int spin = 0; spin < spins->n_spins; spin++)
        add_susceptibility(spins, &spins->orbitals[spin], half);
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            submatrix_row(half, i)[j] += submatrix_row(half, j)[i];
    submatrix_mirror(half, 1, half, 1);
    Submatrix inverse = self->inverse;
    multiply(&spins->work->multiplier, inverse, -1, self->coulomb, half, 0);
    for (int i = 0; i < n; i++)
        submatrix_row(inverse, i)[i] += 1;
    g_autofree int *pivots = g_new(int, n);
    LAPACKE_dgetrf(LAPACK_COL_MAJOR, n, n, inverse.at, (int)inverse.stride, pivots);
    LAPACKE_dgetri(LAPACK_COL_MAJOR, n, inverse.at, (int)inverse.stride, pivots);
    return self;
}

Screening *screening_acquire(Screening *self) {
    return self ? g_atomic_rc_box_acquire(self) : NULL;
}

static void clear(void *data) {
    Screening *self = data;
    submatrix_free(&self->coulomb);
    submatrix_free(&self->inverse);
}

void screening_release(Screening *self) {
    if (self)
        g_atomic_rc_box_release_full(self, clear);
}

/* Chooses the levels, and returns the first orbital of each spin among them. */
static FrontierModel choose_levels(const Spins *spins, double kt, int first_orbital[2]) {
    FrontierModel model = {spins->n_spins, .kt = kt};
    for (int spin = 0; spin < spins->n_spins; spin++) {
        const Orbitals *o = &spins->orbitals[spin];
        int m = o->n_electrons;
        int below = MIN(m - o->frontier, MOST_MODELLED);
        int above = MIN(o->frontier_end - m, MOST_MODELLED);
        first_orbital[spin] = m - below;
        model.n_electrons[spin] = below;
        model.first[spin + 1] = model.first[spin] + below + above;
    }
    return model;
}

/* The shell charges of one electron in each of some orbitals. */
static void orbital_charges(const Spins *spins, Submatrix orbitals, Submatrix charges) {
    Submatrix d = submatrix_rows(spins->work->scratch[0], 0, orbitals.rows);
    multiply(&spins->work->multiplier, d, 1, orbitals, spins->overlap, 0);
    for (int p = 0; p < d.rows; p++)
        for (int i = 0; i < d.columns; i++)
            submatrix_row(charges, p)[spins->basis->shell_of_orbital[i]] -=
                submatrix_row(orbitals, p)[i] * submatrix_row(d, p)[i];
}

static void add_frontier(const Screening *self, const Spins *spins, FrontierModel model,
                         const int first_orbital[2], double *step) {
    Multiplier *multiplier = &spins->work->multiplier;
    int n = model.first[spins->n_spins];
    size_t n_shells = (size_t)spins->basis->n_shells;
    g_auto(Submatrix) all = submatrix_new(3 * n, (int)n_shells);
    g_auto(Submatrix) shifts = model.shifts = submatrix_new(n, n);
    Submatrix charges = submatrix_rows(all, 0, n);
    Submatrix screened = submatrix_rows(all, n, 2 * n);
    Submatrix potentials = submatrix_rows(all, 2 * n, 3 * n);
    g_autofree double *levels = vector_new(3 * (size_t)n);
    double *occupations = levels + n;
    double *changes = occupations + n;
    for (int spin = 0; spin < spins->n_spins; spin++) {
        const Orbitals *o = &spins->orbitals[spin];
        int first = first_orbital[spin];
        int count = model.first[spin + 1] - model.first[spin];
        orbital_charges(spins, submatrix_rows(o->coefficients, first, first + count),
                        submatrix_rows(charges, model.first[spin], model.first[spin + 1]));
        vector_assign((size_t)count, levels + model.first[spin], o->levels + first);
        vector_assign((size_t)count, occupations + model.first[spin], o->occupations + first);
    }
    multiply(multiplier, screened, spins_weight(spins), charges, self->inverse, 0);
    multiply(multiplier, potentials, 1, charges, self->coulomb, 0);
    multiply(multiplier, shifts, 1, potentials, screened, TRANSPOSE_B);
    for (int p = 0; p < n; p++)
        levels[p] += vector_dot(n_shells, submatrix_row(potentials, p), step);
    model.levels = levels;
    model.occupations = occupations;
    frontier_model_solve(&model, changes);
    for (int p = 0; p < n; p++) {
        vector_add(n_shells, step, changes[p], submatrix_row(screened, p));
        if (spins->n_spins == 2)
            vector_add(n_shells, step + spins->basis->spins,
                       p < model.first[1] ? -changes[p] : changes[p], submatrix_row(charges, p));
    }
}

void screening_apply(const Screening *self, const Spins *spins, double kt, double *residual) {
    int n = spins->basis->n_shells;
    g_autofree double *charges = vector_copy((size_t)n, residual);
    cblas_dgemv(CblasRowMajor, CblasTrans, n, n, 1, self->inverse.at, (int)self->inverse.stride,
                charges, 1, 0, residual, 1);
    int first_orbital[2] = {0};
    FrontierModel model = choose_levels(spins, kt, first_orbital);
    if (model.first[spins->n_spins])
        add_frontier(self, spins, model, first_orbital, residual);
}
