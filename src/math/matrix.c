#include "math/matrix.h"

#include "math/threads.h"
#include "math/vector.h"

#include <lapacke.h>

enum { FEWEST_ROWS_TO_THREAD = 800 };

/* OpenBLAS has one number of threads for the whole process, and blocks may be open side by side. */
G_LOCK_DEFINE_STATIC(blas_threads);
static int n_open_blocks;

WideAlgebra wide_algebra(size_t n) {
    if (n < FEWEST_ROWS_TO_THREAD || threads_available() == 1)
        return false;
    G_LOCK(blas_threads);
    if (n_open_blocks++ == 0)
        openblas_set_num_threads(threads_available());
    G_UNLOCK(blas_threads);
    return true;
}

void wide_algebra_end(const WideAlgebra *wide) {
    G_LOCK(blas_threads);
    if (*wide && --n_open_blocks == 0)
        openblas_set_num_threads(1);
    G_UNLOCK(blas_threads);
}

double *matrix_new(size_t rows, size_t columns) {
    return vector_new(rows * columns);
}

void matrix_symmetrise(size_t n, double *a) {
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            a[i * n + j] = a[j * n + i] = (a[i * n + j] + a[j * n + i]) / 2;
}

void matrix_apply(size_t n, const double *a, const double *v, double *out) {
    if (n)
        cblas_dsymv(CblasColMajor, CblasLower, (int)n, 1, a, (int)n, v, 1, 0, out, 1);
}

void matrix_add_outer(size_t n, double *a, double weight, const double *u, const double *v) {
    for (size_t i = 0; i < n; i++) {
        vector_add(n, a + i * n, weight * u[i], v);
        vector_add(n, a + i * n, weight * v[i], u);
    }
}

void basis_project_out(size_t n, const double *basis, size_t count, double *v) {
    for (size_t k = 0; k < count; k++)
        vector_add(n, v, -vector_dot(n, basis + k * n, v), basis + k * n);
}

double basis_extend(size_t n, double *basis, size_t count) {
    double *v = basis + count * n;
    double before = vector_norm(n, v);
    basis_project_out(n, basis, count, v);
    basis_project_out(n, basis, count, v); /* twice is enough, in any rounding */
    double after = vector_normalise(n, v);
    return before > 0 ? after / before : 0;
}

void matrix_set_aside(size_t n, double *a, const double *basis, size_t count) {
    g_autofree double *product = vector_new(n);
    double above = 1;
    for (size_t i = 0; count && i < n; i++)
        above = fmax(above, 2 * cblas_dasum((int)n, a + i * n, 1)); /* Gershgorin */
    for (const double *v = basis; v < basis + count * n; v += n) {
        matrix_apply(n, a, v, product);
        vector_add(n, product, -(vector_dot(n, v, product) + above) / 2, v);
        matrix_add_outer(n, a, -1, v, product);
    }
}

static bool solved(lapack_int status, Error *error) {
    return status == 0 || fail(error, ERROR_SEARCH, "look for atoms that clash",
                               "a Hessian could not be diagonalised (LAPACK status %d)", status);
}

bool matrix_diagonalise(size_t n, double *a, double *values, Error *error) {
    G_GNUC_UNUSED g_auto(WideAlgebra) wide = wide_algebra(n);
    return !n ||
           solved(LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', (int)n, a, (int)n, values), error);
}

void matrix_diagonalise_small(int n, double *a, double *values) {
    double work[16];
    LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'V', 'L', n, a, n, values, work, G_N_ELEMENTS(work));
}

enum { FEWEST_ROWS_IN_SINGLE = 1500 };

static lapack_int reduce_in_single(Spectrum *s) {
    size_t n = s->n;
    g_autofree float *storage = g_new(float, n *n + 3 * n);
    float *diagonal = storage + n * n;
    double *results[] = {s->diagonal, s->subdiagonal, s->scales};
    for (size_t i = 0; i < n * n; i++)
        storage[i] = (float)s->reflectors[i];
    memset(diagonal, 0, 3 * n * sizeof *diagonal);
    lapack_int info = LAPACKE_ssytrd(LAPACK_COL_MAJOR, 'L', (int)n, storage, (int)n, diagonal,
                                     diagonal + n, diagonal + 2 * n);
    for (size_t i = 0; i < n * n; i++)
        s->reflectors[i] = storage[i];
    for (size_t i = 0; i < 3 * n; i++)
        results[i / n][i % n] = diagonal[i];
    return info;
}

Spectrum *spectrum_new(size_t n, double *a, bool roughly, Error *error) {
    G_GNUC_UNUSED g_auto(WideAlgebra) wide = wide_algebra(n);
    g_autoptr(Spectrum) s = g_new(Spectrum, 1);
    *s = (Spectrum){n, vector_new(n), a, vector_new(n), vector_new(n), vector_new(n)};
    if (!solved(roughly && n >= FEWEST_ROWS_IN_SINGLE
                    ? reduce_in_single(s)
                    : LAPACKE_dsytrd(LAPACK_COL_MAJOR, 'L', (int)n, a, (int)n, s->diagonal,
                                     s->subdiagonal, s->scales),
                error))
        return NULL;
    g_autofree double *subdiagonal = vector_copy(n, s->subdiagonal);
    vector_assign(n, s->values, s->diagonal);
    return solved(LAPACKE_dsterf((int)n, s->values, subdiagonal), error) ? g_steal_pointer(&s)
                                                                         : NULL;
}

void spectrum_free(Spectrum *spectrum) {
    g_free(spectrum->values);
    g_free(spectrum->reflectors);
    g_free(spectrum->scales);
    g_free(spectrum->diagonal);
    g_free(spectrum->subdiagonal);
    g_free(spectrum);
}

double *spectrum_vectors(const Spectrum *spectrum, size_t count, Error *error) {
    int n = (int)spectrum->n;
    g_autofree double *diagonal = vector_copy(spectrum->n, spectrum->diagonal);
    g_autofree double *subdiagonal = vector_copy(spectrum->n, spectrum->subdiagonal);
    g_autofree double *values = vector_new(spectrum->n);
    g_autofree double *vectors = matrix_new(count, spectrum->n);
    g_autofree lapack_int *support = g_new(lapack_int, 2 * spectrum->n);
    lapack_int found = 0;
    bool ok =
        !count || (solved(LAPACKE_dstevr(LAPACK_COL_MAJOR, 'V', 'I', n, diagonal, subdiagonal, 0, 0,
                                         1, (int)count, 0, &found, values, vectors, n, support),
                          error) &&
                   solved(LAPACKE_dormtr(LAPACK_COL_MAJOR, 'L', 'L', 'N', n, (int)count,
                                         spectrum->reflectors, n, spectrum->scales, vectors, n),
                          error));
    return ok ? g_steal_pointer(&vectors) : NULL;
}
