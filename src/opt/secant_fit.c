#include "opt/secant_fit.h"

#include "math/matrix.h"
#include "math/vector.h"

/* A coordinate is scaled by the fourth root of its constant over this one, a single bond's: a soft
 * one's curvature is less certain for its size, but more certain in absolute terms. */
#define BOND_CONSTANT 0.3
/* The scaled distance over which a Hessian changes by as much as the guess is wrong. */
#define CHANGE_LENGTH 1.25
#define LEAST_RELATIVE_VARIANCE 1e-6
#define GRADIENT_VARIANCE 1e-11 /* what an SCF leaves */
#define LEAST_WEIGHT 1e-6

/* Writes the scaled steps and residuals, each over its standard deviation. */
static void whiten(const SecantFit *fit, const double *scale, double *steps, double *residuals) {
    size_t n = fit->n;
    for (size_t row = 0; row < fit->n_steps * n; row += n) {
        double distance2 = 0;
        for (size_t i = 0; i < n; i++) {
            steps[row + i] = fit->s[row + i] * scale[i];
            residuals[row + i] = (fit->y[row + i] - fit->constants[i] * fit->s[row + i]) / scale[i];
            distance2 += pow(fit->middle[row + i] * scale[i] / CHANGE_LENGTH, 2);
        }
        double variance =
            vector_dot(n, steps + row, steps + row) * (distance2 + LEAST_RELATIVE_VARIANCE) +
            GRADIENT_VARIANCE;
        vector_scale(n, steps + row, 1 / sqrt(variance));
        vector_scale(n, residuals + row, 1 / sqrt(variance));
    }
}

/* Writes the eigenvalues and eigenvectors u of A = sum s s', and R u for R = sum residual s'. */
static size_t decompose(const SecantFit *fit, const double *steps, const double *residuals,
                        double *weights, double *u, double *ru) {
    size_t n = fit->n;
    size_t m = fit->n_steps;
    g_autofree double *overlaps = matrix_new(m, m);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)m, (int)m, (int)n, 1, steps, (int)n,
                steps, (int)n, 0, overlaps, (int)m);
    Error ignored; /* steps that are not finite are left out, and the search reports them */
    if (!matrix_diagonalise(m, overlaps, weights, &ignored))
        return 0;
    size_t rank = 0;
    for (size_t i = 0; i < m; i++) {
        if (weights[i] < LEAST_WEIGHT)
            continue;
        for (size_t j = 0; j < m; j++) {
            vector_add(n, u + rank * n, overlaps[i * m + j] / sqrt(weights[i]), steps + j * n);
            vector_add(n, ru + rank * n, overlaps[i * m + j] * sqrt(weights[i]), residuals + j * n);
        }
        weights[rank++] = weights[i];
    }
    return rank;
}

/* The minimum obeys 2 D + D A + A D = R + R', which A's eigenvectors solve. */
size_t secant_fit(const SecantFit *fit, double *u, double *v) {
    size_t n = fit->n;
    g_autofree double *scale = vector_new(n);
    g_autofree double *weights = vector_new(fit->n_steps);
    g_autofree double *steps = matrix_new(fit->n_steps, n);
    g_autofree double *residuals = matrix_new(fit->n_steps, n);
    g_autofree double *ru = matrix_new(fit->n_steps, n);
    for (size_t i = 0; i < n; i++)
        scale[i] = sqrt(sqrt(fit->constants[i] / BOND_CONSTANT));
    whiten(fit, scale, steps, residuals);
    size_t rank = decompose(fit, steps, residuals, weights, u, ru);
    for (size_t i = 0; i < rank; i++) {
        vector_add(n, v + i * n, 1 / (2 + weights[i]), ru + i * n);
        for (size_t j = 0; j < rank; j++)
            vector_add(n, v + i * n,
                       vector_dot(n, u + j * n, ru + i * n) *
                           (1 / (2 + weights[i] + weights[j]) - 1 / (2 + weights[i])),
                       u + j * n);
    }
    for (size_t i = 0; i < rank * n; i++) {
        u[i] *= scale[i % n];
        v[i] *= scale[i % n];
    }
    return rank;
}
