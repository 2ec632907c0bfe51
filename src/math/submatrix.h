/* A rectangle within a matrix of doubles that is stored by rows. */
#pragma once

#include <glib.h>

typedef struct {
    double *at;
    int rows, columns;
    size_t stride;
} Submatrix;

/* The whole of a new matrix of zeros. Each row begins on a cache line, and has room for a vector
 * beyond its end. */
Submatrix submatrix_new(int rows, int columns);
void submatrix_free(Submatrix *whole);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Submatrix, submatrix_free)

static inline double *submatrix_row(Submatrix m, int row) {
    return m.at + (size_t)row * m.stride;
}

static inline Submatrix submatrix_rows(Submatrix m, int first, int end) {
    return (Submatrix){submatrix_row(m, first), end - first, m.columns, m.stride};
}

static inline Submatrix submatrix_columns(Submatrix m, int first, int end) {
    return (Submatrix){m.at + first, m.rows, end - first, m.stride};
}

static inline Submatrix submatrix_square(Submatrix m, int first, int end) {
    return submatrix_columns(submatrix_rows(m, first, end), first, end);
}

/* The corner of that size. */
static inline Submatrix submatrix_corner(Submatrix m, int rows, int columns) {
    return (Submatrix){m.at, rows, columns, m.stride};
}

/* Fills `to` from the corner of `from`. */
void submatrix_assign(Submatrix to, Submatrix from);
void submatrix_assign_shared(Submatrix to, Submatrix from, int n_threads);
void submatrix_zero(Submatrix m);
/* Fills the upper triangle with `sign` times the lower one of `from`, which may be the same. */
void submatrix_mirror(Submatrix to, double sign, Submatrix from, int n_threads);
