#include "qm/xtb/rotation.h"

#include "math/vector.h"

enum { N_POWER_STEPS = 3 };

/* Divides by the gaps. Within the frontier nothing is left to rotate. */
static void divide_by_gaps(const Orbitals *o, Submatrix angles, Submatrix couplings,
                           int n_threads) {
    const double *levels = o->levels + o->n_full;
#pragma omp parallel for schedule(static) num_threads(n_threads)
    for (int i = 0; i < angles.rows; i++) {
        double *to = submatrix_row(angles, i);
        const double *from = submatrix_row(couplings, i);
        int first = i < o->frontier ? 0 : o->frontier_end - o->n_full;
        double level = o->levels[i];
        for (int a = 0; a < first; a++)
            to[a] = 0;
#pragma omp simd
        for (int a = first; a < angles.columns; a++)
            to[a] = from[a] / (level - levels[a]);
    }
}

/* From below, by the power method from the longest row. */
static double spectral_norm(Submatrix m) {
    if (!m.rows || !m.columns)
        return 0;
    g_autofree double *left = vector_new((size_t)m.rows);
    for (int i = 0; i < m.rows; i++)
        left[i] = vector_dot((size_t)m.columns, submatrix_row(m, i), submatrix_row(m, i));
    g_autofree double *right =
        vector_copy((size_t)m.columns, submatrix_row(m, (int)cblas_idamax(m.rows, left, 1)));
    double norm = vector_normalise((size_t)m.columns, right);
    for (int step = 0; step < N_POWER_STEPS; step++) {
        cblas_dgemv(CblasRowMajor, CblasNoTrans, m.rows, m.columns, 1, m.at, (int)m.stride, right,
                    1, 0, left, 1);
        cblas_dgemv(CblasRowMajor, CblasTrans, m.rows, m.columns, 1, m.at, (int)m.stride, left, 1,
                    0, right, 1);
        norm = sqrt(vector_normalise((size_t)m.columns, right));
    }
    return norm;
}

/* The angles X solve F_oo X - X F_vv = F_ov. Jacobi's iteration starts from the diagonals. */
Rotation rotation_find(const Orbitals *o, OrbitalWork *work, bool refined) {
    Multiplier *multiplier = &work->multiplier;
    Submatrix couplings =
        submatrix_columns(submatrix_rows(o->fock, 0, o->n_occupied), o->n_full, o->n);
    Submatrix angles = submatrix_corner(work->scratch[0], couplings.rows, couplings.columns);
    Submatrix sum = submatrix_corner(work->scratch[1], couplings.rows, couplings.columns);
    divide_by_gaps(o, angles, couplings, multiplier->n_threads);
    if (refined) {
        submatrix_assign_shared(sum, couplings, multiplier->n_threads);
        multiply(multiplier, sum, 1, angles, submatrix_square(o->fock, o->n_full, o->n),
                 PRODUCT_ADDS);
        multiply(multiplier, sum, -1, submatrix_square(o->fock, 0, o->n_occupied), angles,
                 PRODUCT_ADDS);
        divide_by_gaps(o, angles, sum, multiplier->n_threads);
    }
    return (Rotation){angles, spectral_norm(angles)};
}

/* to += factor K from, for the antisymmetric matrix K of the angles. */
static void add_turned(Multiplier *multiplier, Submatrix angles, Submatrix to, double factor,
                       Submatrix from) {
    int first_empty = to.rows - angles.columns;
    multiply(multiplier, submatrix_rows(to, 0, angles.rows), factor, angles,
             submatrix_rows(from, first_empty, to.rows), PRODUCT_ADDS);
    multiply(multiplier, submatrix_rows(to, first_empty, to.rows), -factor, angles,
             submatrix_rows(from, 0, angles.rows), PRODUCT_ADDS | TRANSPOSE_A);
}

/* How far the series of exp(K), cut after that order, is from orthogonal. */
static double series_error(double norm, int order) {
    return order % 2 ? 2 * pow(norm, order + 1) / tgamma(order + 2)
                     : 2 * (order + 1) * pow(norm, order + 2) / tgamma(order + 3);
}

/* By Horner's rule. */
void rotation_apply(Rotation rotation, const Orbitals *o, OrbitalWork *work, double tolerance) {
    int order = 1;
    while (series_error(rotation.norm, order) > tolerance)
        order++;
    Submatrix inner = o->coefficients;
    if (order == 1) /* the second product reads what the first has changed */
        submatrix_assign_shared(inner = work->scratch[1], o->coefficients,
                                work->multiplier.n_threads);
    for (; order > 1; order--) {
        Submatrix outer = work->scratch[1 + order % 2];
        submatrix_assign_shared(outer, o->coefficients, work->multiplier.n_threads);
        add_turned(&work->multiplier, rotation.angles, outer, 1.0 / order, inner);
        inner = outer;
    }
    add_turned(&work->multiplier, rotation.angles, o->coefficients, 1, inner);
}
