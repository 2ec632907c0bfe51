#include "ts/eigenbasis.h"

#include "chem/geometry.h"
#include "chem/rigid_motions.h"
#include "math/matrix.h"
#include "math/vector.h"

#include <lapacke.h>

#define BOND_CONSTANT 0.3 /* hartree / bohr^2: a coordinate this stiff has weight 1 */

static void add_model(Hessian *whole, const LocalModel *local, const QuadraticOptions *options,
                      Quadratic *model, const double *gradient) {
    size_t n = atom_set_dimension(local->modelled);
    g_autofree double *values = matrix_new(n, n);
    g_autofree double *low_level_gradient = vector_new(n);
    atom_set_gather(local->modelled, gradient, low_level_gradient);
    vector_add(n, low_level_gradient, -1, options->gradient);
    quadratic_hessian(model, local->split ? low_level_gradient : NULL, values);
    hessian_add(whole, 1, &(Hessian){local->modelled, values});
}

/* B' W B over the modelled atoms, and 1 for the others' Cartesians. */
static void add_metric(Hessian *metric, const LocalModel *local, const Internals *internals) {
    size_t n = atom_set_dimension(local->modelled);
    size_t whole = atom_set_dimension(metric->set);
    g_autofree double *values = matrix_new(n, n);
    g_autofree double *unit = vector_new(n);
    g_autofree double *q = vector_new(internals_size(internals));
    g_autofree double *weights = vector_new(internals_size(internals));
    for (size_t i = 0; i < internals_size(internals); i++)
        weights[i] = sqrt(internals_constants(internals)[i] / BOND_CONSTANT);
    for (size_t row = 0; row < n; row++) {
        unit[row] = 1;
        internals_apply_b(internals, unit, q);
        for (size_t i = 0; i < internals_size(internals); i++)
            q[i] *= weights[i];
        internals_apply_b_transposed(internals, q, values + row * n);
        unit[row] = 0;
    }
    hessian_add(metric, 1, &(Hessian){local->modelled, values});
    for (size_t row = 0; row < whole; row++)
        if (local->modelled->slot[metric->set->atoms[row / 3]] < 0)
            metric->values[row * whole + row] = 1;
}

/* rows <- rows op(L) or rows op(L)^-1, for the metric's Cholesky factor L. */
static void apply_factor(size_t n, const double *factor, bool inverse, bool transposed,
                         size_t count, double *rows) {
    (inverse ? cblas_dtrsm : cblas_dtrmm)(CblasColMajor, CblasLeft, CblasLower,
                                          transposed ? CblasTrans : CblasNoTrans, CblasNonUnit,
                                          (int)n, (int)count, 1, factor, (int)n, rows, (int)n);
}

/* Solves H v = curvature M v, for M = L L'. Both matrices are used up. */
static bool find_modes(Eigenbasis *eigenbasis, const Potential *potential, const double *x,
                       double *hessian, double *metric, Error *error) {
    size_t n = eigenbasis->n;
    g_autofree double *rigid = matrix_new(MAX_RIGID_MOTIONS, n);
    g_autofree bool *free = g_new(bool, potential->n_atoms);
    for (int atom = 0; atom < potential->n_atoms; atom++)
        free[atom] = potential->movable[atom] || !potential->numbers[atom];
    size_t n_rigid = rigid_motions(potential->n_atoms, x, free, eigenbasis->set, NULL, rigid);
    LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (int)n, metric, (int)n);
    LAPACKE_dsygst_work(LAPACK_COL_MAJOR, 1, 'L', (int)n, hessian, (int)n, metric, (int)n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            hessian[i * n + j] = hessian[j * n + i];
    apply_factor(n, metric, false, true, n_rigid, rigid);
    for (size_t k = 0; k < n_rigid; k++)
        basis_extend(n, rigid, k);
    matrix_set_aside(n, hessian, rigid, n_rigid);
    if (!matrix_diagonalise(n, hessian, eigenbasis->curvatures, error))
        return false;
    eigenbasis->n_modes = n - n_rigid;
    eigenbasis->modes = vector_copy(n * n, hessian);
    eigenbasis->duals = vector_copy(n * n, hessian);
    apply_factor(n, metric, true, true, eigenbasis->n_modes, eigenbasis->modes);
    apply_factor(n, metric, false, false, eigenbasis->n_modes, eigenbasis->duals);
    return true;
}

Eigenbasis *eigenbasis_new(const LocalModel *local, const QuadraticOptions *options,
                           const double *gradient, const Hessian *low_level, Error *error) {
    g_autoptr(Eigenbasis) eigenbasis = g_new0(Eigenbasis, 1);
    eigenbasis->set = low_level ? low_level->set : local->modelled;
    size_t n = eigenbasis->n = atom_set_dimension(eigenbasis->set);
    eigenbasis->model = quadratic_new(options);
    eigenbasis->curvatures = vector_new(n);
    eigenbasis->slopes = vector_new(n);
    g_autofree double *hessian =
        low_level ? vector_copy(n * n, low_level->values) : matrix_new(n, n);
    g_autofree double *metric = matrix_new(n, n);
    add_model(&(Hessian){(AtomSet *)eigenbasis->set, hessian}, local, options, eigenbasis->model,
              gradient);
    add_metric(&(Hessian){(AtomSet *)eigenbasis->set, metric}, local,
               quadratic_internals(eigenbasis->model));
    if (!find_modes(eigenbasis, local->potential, options->internals.x, hessian, metric, error))
        return NULL;
    g_autofree double *compact = vector_new(n);
    atom_set_gather(eigenbasis->set, gradient, compact);
    eigenbasis_slopes(eigenbasis, compact, eigenbasis->slopes);
    return g_steal_pointer(&eigenbasis);
}

void eigenbasis_free(Eigenbasis *eigenbasis) {
    if (!eigenbasis)
        return;
    quadratic_free(eigenbasis->model);
    g_free(eigenbasis->curvatures);
    g_free(eigenbasis->slopes);
    g_free(eigenbasis->modes);
    g_free(eigenbasis->duals);
    g_free(eigenbasis);
}

static void multiply(const Eigenbasis *eigenbasis, const double *rows, bool transposed,
                     const double *in, double *out) {
    cblas_dgemv(CblasRowMajor, transposed ? CblasTrans : CblasNoTrans, (int)eigenbasis->n_modes,
                (int)eigenbasis->n, 1, rows, (int)eigenbasis->n, in, 1, 0, out, 1);
}

void eigenbasis_combine(const Eigenbasis *eigenbasis, const double *amounts, double *direction) {
    multiply(eigenbasis, eigenbasis->modes, true, amounts, direction);
}

void eigenbasis_resolve(const Eigenbasis *eigenbasis, const double *direction, double *amounts) {
    multiply(eigenbasis, eigenbasis->duals, false, direction, amounts);
}

void eigenbasis_slopes(const Eigenbasis *eigenbasis, const double *gradient, double *slopes) {
    multiply(eigenbasis, eigenbasis->modes, false, gradient, slopes);
}
