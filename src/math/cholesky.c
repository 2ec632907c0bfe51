#include "math/cholesky.h"

#include <lapacke.h>
#include <string.h>

enum { SMALLEST_HALVED = 48 };

static bool invert_directly(Submatrix a) {
    for (int i = 0; i < a.rows; i++)
        memset(submatrix_row(a, i) + i + 1, 0, (size_t)(a.rows - i - 1) * sizeof *a.at);
    return !LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', a.rows, a.at, (int)a.stride) &&
           !LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', a.rows, a.at, (int)a.stride);
}

bool cholesky_invert(Multiplier *multiplier, Submatrix a, Submatrix scratch) {
    if (a.rows < SMALLEST_HALVED)
        return invert_directly(a);
    int n = a.rows;
    int half = n / 32 * 16;
    Submatrix first = submatrix_square(a, 0, half);
    Submatrix second = submatrix_square(a, half, n);
    Submatrix below = submatrix_columns(submatrix_rows(a, half, n), 0, half);
    Submatrix above = submatrix_columns(submatrix_rows(a, 0, half), half, n);
    Submatrix factor = submatrix_corner(scratch, half, n - half); /* L's lower block, turned over */
    if (!cholesky_invert(multiplier, first, scratch))
        return false;
    multiply(multiplier, factor, 1, first, below, TRIANGULAR_A | TRANSPOSE_B);
    multiply(multiplier, second, -1, factor, factor, TRANSPOSE_A | LOWER_RESULT | PRODUCT_ADDS);
    multiply(multiplier, below, 1, factor, first, TRANSPOSE_A);
    submatrix_zero(above);
    if (!cholesky_invert(multiplier, second, scratch))
        return false;
    multiply(multiplier, below, -1, second, below, TRIANGULAR_A);
    return true;
}
