#include "math/submatrix.h"

#include <string.h>

enum { LINE = 8 }; /* doubles */

/* An odd number of lines keeps a column from crowding into a few sets of the cache. */
Submatrix submatrix_new(int rows, int columns) {
    size_t stride = LINE * ((((size_t)columns + LINE - 1) / LINE + 1) | 1);
    return (Submatrix){
        g_aligned_alloc0((size_t)rows + 1, stride * sizeof(double), LINE * sizeof(double)), rows,
        columns, stride};
}

void submatrix_free(Submatrix *whole) {
    g_aligned_free(whole->at);
    *whole = (Submatrix){0};
}

void submatrix_assign(Submatrix to, Submatrix from) {
    submatrix_assign_shared(to, from, 1);
}

void submatrix_assign_shared(Submatrix to, Submatrix from, int n_threads) {
#pragma omp parallel for schedule(static) num_threads(n_threads) if (n_threads > 1)
    for (int i = 0; i < to.rows; i++)
        memcpy(submatrix_row(to, i), submatrix_row(from, i), (size_t)to.columns * sizeof *to.at);
}

void submatrix_zero(Submatrix m) {
    for (int i = 0; i < m.rows; i++)
        memset(submatrix_row(m, i), 0, (size_t)m.columns * sizeof *m.at);
}

void submatrix_mirror(Submatrix to, double sign, Submatrix from, int n_threads) {
#pragma omp parallel for schedule(static, 1) num_threads(n_threads) if (n_threads > 1)
    for (int first = 0; first < to.rows; first += LINE)
        for (int j = first + 1; j < to.columns; j++) {
            const double *row = submatrix_row(from, j);
            for (int i = first; i < MIN(first + LINE, j); i++)
                submatrix_row(to, i)[j] = sign * row[i];
        }
}
