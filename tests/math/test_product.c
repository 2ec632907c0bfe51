#include "support.h"

#include "math/cholesky.h"
#include "math/vector.h"

static Submatrix random_matrix(GRand *random, int rows, int columns) {
    Submatrix m = submatrix_new(rows, columns);
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            submatrix_row(m, i)[j] = g_rand_double_range(random, -1, 1);
    return m;
}

static void compare_with_blas(GRand *random, Multiplier *multiplier, unsigned flags) {
    int m = g_rand_int_range(random, 1, 130);
    int n = flags & LOWER_RESULT ? m : g_rand_int_range(random, 1, 130);
    int k = g_rand_int_range(random, 1, 130);
    g_auto(Submatrix) a =
        flags & TRANSPOSE_A ? random_matrix(random, k, m) : random_matrix(random, m, k);
    g_auto(Submatrix) b =
        flags & TRANSPOSE_B ? random_matrix(random, n, k) : random_matrix(random, k, n);
    g_auto(Submatrix) c = random_matrix(random, m, n + 1);
    g_auto(Submatrix) expected = submatrix_new(m, n + 1);
    submatrix_assign(expected, c);
    cblas_dgemm(CblasRowMajor, flags & TRANSPOSE_A ? CblasTrans : CblasNoTrans,
                flags & TRANSPOSE_B ? CblasTrans : CblasNoTrans, m, n, k, -0.7, a.at, (int)a.stride,
                b.at, (int)b.stride, flags & PRODUCT_ADDS ? 1 : 0, expected.at,
                (int)expected.stride);
    multiply(multiplier, submatrix_columns(c, 0, n), -0.7, a, b, flags);
    for (int i = 0; i < m; i++)
        for (int j = 0; j <= n; j++) /* the last column lies outside the result */
            if (!(flags & LOWER_RESULT) || j <= i || j == n)
                assert_true(fabs(submatrix_row(c, i)[j] - submatrix_row(expected, i)[j]) <
                            (multiplier->single ? 2e-5 : 1e-13));
}

static void products_of_any_shape_equal_those_of_blas(void **state) {
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (InstructionSet set = instruction_set(); set < N_INSTRUCTION_SETS; set++)
        for (unsigned round = 0; round < 64; round++) {
            g_auto(Multiplier) multiplier = {set, 1 + (int)(round / 32), .single = round & 16};
            compare_with_blas(random, &multiplier, round % 16);
        }
}

static void the_inverse_factor_makes_rows_orthonormal(void **state) {
    (void)state;
    enum { N = 150 };
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    g_auto(Multiplier) multiplier = {instruction_set(), .n_threads = 1};
    g_auto(Submatrix) rows = random_matrix(random, N, 2 * N);
    g_auto(Submatrix) overlaps = submatrix_new(N, N);
    g_auto(Submatrix) scratch = submatrix_new(N, N);
    multiply(&multiplier, overlaps, 1, rows, rows, TRANSPOSE_B | LOWER_RESULT);
    assert_true(cholesky_invert(&multiplier, overlaps, scratch));
    multiply(&multiplier, rows, 1, overlaps, rows, TRIANGULAR_A);
    multiply(&multiplier, overlaps, 1, rows, rows, TRANSPOSE_B);
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            assert_true(fabs(submatrix_row(overlaps, i)[j] - (i == j)) < 1e-13);
    submatrix_row(overlaps, N - 1)[N - 1] = -1;
    assert_false(cholesky_invert(&multiplier, overlaps, scratch));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(products_of_any_shape_equal_those_of_blas),
                                       cmocka_unit_test(the_inverse_factor_makes_rows_orthonormal)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
