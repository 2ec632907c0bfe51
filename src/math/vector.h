/* Arithmetic on arrays of n doubles. */
#pragma once

#include <cblas.h>
#include <glib.h>
#include <math.h>

/* Zeroed, and never NULL, even if n is 0. */
static inline double *vector_new(size_t n) {
    return g_new0(double, n + 1);
}

static inline void vector_assign(size_t n, double *to, const double *from) {
    cblas_dcopy((int)n, from, 1, to, 1);
}

static inline double *vector_copy(size_t n, const double *from) {
    double *copy = vector_new(n);
    vector_assign(n, copy, from);
    return copy;
}

static inline double vector_dot(size_t n, const double *a, const double *b) {
    return cblas_ddot((int)n, a, 1, b, 1);
}

/* y += factor * x */
static inline void vector_add(size_t n, double *y, double factor, const double *x) {
    cblas_daxpy((int)n, factor, x, 1, y, 1);
}

static inline void vector_scale(size_t n, double *y, double factor) {
    cblas_dscal((int)n, factor, y, 1);
}

/* out = a - b */
static inline void vector_subtract(size_t n, double *out, const double *a, const double *b) {
    for (size_t i = 0; i < n; i++)
        out[i] = a[i] - b[i];
}

/* The largest magnitude. */
static inline double vector_largest(size_t n, const double *a) {
    return n ? fabs(a[cblas_idamax((int)n, a, 1)]) : 0;
}

static inline double vector_norm(size_t n, const double *a) {
    return sqrt(vector_dot(n, a, a));
}

/* Returns the length that it had. A zero vector stays as it is. */
static inline double vector_normalise(size_t n, double *a) {
    double length = vector_norm(n, a);
    if (length > 0)
        vector_scale(n, a, 1 / length);
    return length;
}
