#include "ts/eigenbasis.h"

#include "chem/geometry.h"
#include "math/matrix.h"
#include "math/superposition.h"
#include "math/vector.h"

#include <lapacke.h>

#define BOND_CONSTANT 0.3 /* hartree / bohr^2: a coordinate this stiff has weight 1 */

static void add_model(Hessian *whole, const Local *local, const QuadraticPlan *plan,
                      Quadratic *model, const double *gradient) {
    size_t n = atom_set_dimension(local->modelled);
    g_autofree double *values = matrix_new(n, n);
    g_autofree double *cheap_gradient = vector_new(n);
    atom_set_gather(local->modelled, gradient, cheap_gradient);
    vector_add(n, cheap_gradient, -1, plan->gradient);
    quadratic_hessian(model, local->split ? cheap_gradient : NULL, values);
    hessian_add(whole, 1, &(Hessian){local->modelled, values});
}

/* B' W B over the modelled atoms, and 1 for the others' Cartesians. */
static void add_metric(Hessian *metric, const Local *local, const Chart *chart) {
    size_t n = atom_set_dimension(local->modelled);
    size_t whole = atom_set_dimension(metric->set);
    g_autofree double *values = matrix_new(n, n);
    g_autofree double *unit = vector_new(n);
    g_autofree double *q = vector_new(chart_size(chart));
    g_autofree double *weights = vector_new(chart_size(chart));
    for (size_t i = 0; i < chart_size(chart); i++)
        weights[i] = sqrt(chart_constants(chart)[i] / BOND_CONSTANT);
    for (size_t row = 0; row < n; row++) {
        unit[row] = 1;
        chart_push(chart, unit, q);
        for (size_t i = 0; i < chart_size(chart); i++)
            q[i] *= weights[i];
        chart_pull(chart, q, values + row * n);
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
static bool find_modes(Terrain *land, const Potential *potential, const double *x, double *hessian,
                       double *metric, Error *error) {
    size_t n = land->n;
    g_autofree double *rigid = matrix_new(MAX_RIGID_MOTIONS, n);
    g_autofree bool *free = g_new(bool, potential->n_atoms);
    for (int atom = 0; atom < potential->n_atoms; atom++)
        free[atom] = potential->movable[atom] || !potential->numbers[atom];
    size_t n_rigid = rigid_motions(potential->n_atoms, x, free, land->set, NULL, rigid);
    LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (int)n, metric, (int)n);
    LAPACKE_dsygst_work(LAPACK_COL_MAJOR, 1, 'L', (int)n, hessian, (int)n, metric, (int)n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            hessian[i * n + j] = hessian[j * n + i];
    apply_factor(n, metric, false, true, n_rigid, rigid);
    for (size_t k = 0; k < n_rigid; k++)
        basis_extend(n, rigid, k);
    matrix_set_aside(n, hessian, rigid, n_rigid);
    if (!matrix_diagonalise(n, hessian, land->curvatures, error))
        return false;
    land->n_modes = n - n_rigid;
    land->modes = vector_copy(n * n, hessian);
    land->duals = vector_copy(n * n, hessian);
    apply_factor(n, metric, true, true, land->n_modes, land->modes);
    apply_factor(n, metric, false, false, land->n_modes, land->duals);
    return true;
}

Terrain *terrain_new(const Local *local, const QuadraticPlan *plan, const double *gradient,
                     const Hessian *cheap, Error *error) {
    g_autoptr(Terrain) land = g_new0(Terrain, 1);
    land->set = cheap ? cheap->set : local->modelled;
    size_t n = land->n = atom_set_dimension(land->set);
    land->model = quadratic_new(plan);
    land->curvatures = vector_new(n);
    land->slopes = vector_new(n);
    g_autofree double *hessian = cheap ? vector_copy(n * n, cheap->values) : matrix_new(n, n);
    g_autofree double *metric = matrix_new(n, n);
    add_model(&(Hessian){(AtomSet *)land->set, hessian}, local, plan, land->model, gradient);
    add_metric(&(Hessian){(AtomSet *)land->set, metric}, local, quadratic_chart(land->model));
    if (!find_modes(land, local->potential, plan->chart.x, hessian, metric, error))
        return NULL;
    g_autofree double *compact = vector_new(n);
    atom_set_gather(land->set, gradient, compact);
    terrain_slopes(land, compact, land->slopes);
    return g_steal_pointer(&land);
}

void terrain_free(Terrain *terrain) {
    if (!terrain)
        return;
    quadratic_free(terrain->model);
    g_free(terrain->curvatures);
    g_free(terrain->slopes);
    g_free(terrain->modes);
    g_free(terrain->duals);
    g_free(terrain);
}

static void multiply(const Terrain *land, const double *rows, bool transposed, const double *in,
                     double *out) {
    cblas_dgemv(CblasRowMajor, transposed ? CblasTrans : CblasNoTrans, (int)land->n_modes,
                (int)land->n, 1, rows, (int)land->n, in, 1, 0, out, 1);
}

void terrain_combine(const Terrain *terrain, const double *amounts, double *direction) {
    multiply(terrain, terrain->modes, true, amounts, direction);
}

void terrain_resolve(const Terrain *terrain, const double *direction, double *amounts) {
    multiply(terrain, terrain->duals, false, direction, amounts);
}

void terrain_slopes(const Terrain *terrain, const double *gradient, double *slopes) {
    multiply(terrain, terrain->modes, false, gradient, slopes);
}
