#include "math/lanczos.h"

#include "math/matrix.h"
#include "math/vector.h"

#include <lapacke.h>

enum { MOST_STEPS = 240, STEPS_PER_TEST = 20 };
#define TOLERANCE 1e-7 /* of the residual, over the eigenvalue */

/* Of the tridiagonal matrix so far. */
static double *lowest_ritz_vector(size_t count, const double *diagonal, const double *beside,
                                  double *value) {
    g_autofree double *values = vector_copy(count, diagonal);
    g_autofree double *scratch = vector_copy(count, beside);
    double *vectors = matrix_new(count, count);
    int failed =
        LAPACKE_dstevd(LAPACK_COL_MAJOR, 'V', (int)count, values, scratch, vectors, (int)count);
    *value = failed ? NAN : values[0];
    return vectors;
}

bool lanczos_lowest(size_t n, const double *a, double *value, double *vector) {
    g_autofree double *basis = matrix_new(MOST_STEPS + 1, n);
    double diagonal[MOST_STEPS];
    double beside[MOST_STEPS];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < n; i++)
        basis[i] = g_rand_double_range(random, -1, 1);
    vector_normalise(n, basis);
    for (size_t count = 1; count <= MIN(MOST_STEPS, n); count++) {
        double *next = basis + count * n;
        matrix_apply(n, a, next - n, next);
        diagonal[count - 1] = vector_dot(n, next - n, next);
        basis_project_out(n, basis, count, next);
        basis_project_out(n, basis, count, next);
        beside[count - 1] = vector_normalise(n, next);
        if (count % STEPS_PER_TEST)
            continue;
        g_autofree double *ritz = lowest_ritz_vector(count, diagonal, beside, value);
        if (fabs(beside[count - 1] * ritz[count - 1]) < TOLERANCE * fabs(*value)) {
            cblas_dgemv(CblasRowMajor, CblasTrans, (int)count, (int)n, 1, basis, (int)n, ritz, 1, 0,
                        vector, 1);
            return true;
        }
    }
    return false;
}
