#include "math/sparse_cholesky.h"

#include "math/vec3.h"
#include "math/vector.h"

#include <stdbool.h>

/* Reverse Cuthill-McKee order, without its sort by degree. */
static int *rank_blocks(const BlockPattern *pattern) {
    int n = pattern->n_blocks;
    int *rank = g_new0(int, n + 1);
    g_autofree int *queue = g_new(int, n + 1);
    g_autofree bool *seen = g_new0(bool, n + 1);
    for (int seed = 0, head = 0, tail = 0; seed < n; seed++) {
        if (seen[seed])
            continue;
        seen[seed] = true;
        for (queue[tail++] = seed; head < tail; head++) {
            int node = queue[head];
            rank[node] = n - 1 - head;
            for (size_t i = pattern->start[node]; i < pattern->start[node + 1]; i++) {
                int next = pattern->neighbours[i];
                if (!seen[next])
                    queue[tail++] = next;
                seen[next] = true;
            }
        }
    }
    return rank;
}

static void lay_out(SparseCholesky *matrix, const BlockPattern *pattern) {
    size_t n_rows = 3 * (size_t)matrix->n_blocks;
    matrix->first = g_new0(size_t, n_rows + 1);
    matrix->end = g_new0(size_t, n_rows + 1);
    for (int block = 0; block < matrix->n_blocks; block++) {
        int lowest = matrix->rank[block];
        for (size_t i = pattern->start[block]; i < pattern->start[block + 1]; i++)
            lowest = MIN(lowest, matrix->rank[pattern->neighbours[i]]);
        for (size_t axis = 0; axis < 3; axis++)
            matrix->first[sparse_cholesky_index(matrix, block, axis)] = 3 * (size_t)lowest;
    }
    size_t total = 0;
    for (size_t row = 0; row < n_rows; row++) {
        total += row + 1 - matrix->first[row];
        matrix->end[row] = total;
    }
    matrix->values = vector_new(total);
    matrix->work = vector_new(n_rows);
}

SparseCholesky *sparse_cholesky_new(const BlockPattern *pattern) {
    SparseCholesky *matrix = g_new0(SparseCholesky, 1);
    matrix->n_blocks = pattern->n_blocks;
    matrix->rank = rank_blocks(pattern);
    lay_out(matrix, pattern);
    return matrix;
}

void sparse_cholesky_free(SparseCholesky *matrix) {
    g_free(matrix->rank);
    g_free(matrix->first);
    g_free(matrix->end);
    g_free(matrix->values);
    g_free(matrix->work);
    g_free(matrix);
}

/* Rows are short, and a call into BLAS for each would cost more than the sum. */
static inline double short_dot(const double *a, const double *b, size_t from, size_t to) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = from; i < to; i++)
        sum += a[i] * b[i];
    return sum;
}

/* L L', in place. The diagonal holds the inverse of L's. */
void sparse_cholesky_factorise(SparseCholesky *matrix) {
    for (size_t i = 0; i < 3 * (size_t)matrix->n_blocks; i++) {
        double *row = sparse_cholesky_row(matrix, i);
        size_t first = matrix->first[i];
        for (size_t j = first; j < i; j++) {
            const double *above = sparse_cholesky_row(matrix, j);
            row[j] = (row[j] - short_dot(row, above, MAX(first, matrix->first[j]), j)) * above[j];
        }
        row[i] = 1 / sqrt(row[i] - short_dot(row, row, first, i));
    }
}

void sparse_cholesky_solve(SparseCholesky *matrix, double *vector) {
    size_t n_rows = 3 * (size_t)matrix->n_blocks;
    double *work = matrix->work;
    for (int block = 0; block < matrix->n_blocks; block++)
        vec_put(work, matrix->rank[block], vec_at(vector, block));
    for (size_t i = 0; i < n_rows; i++) {
        const double *row = sparse_cholesky_row(matrix, i);
        work[i] = (work[i] - short_dot(row, work, matrix->first[i], i)) * row[i];
    }
    for (size_t i = n_rows; i-- > 0;) {
        const double *row = sparse_cholesky_row(matrix, i);
        double value = work[i] *= row[i];
#pragma omp simd
        for (size_t j = matrix->first[i]; j < i; j++)
            work[j] -= value * row[j];
    }
    for (int block = 0; block < matrix->n_blocks; block++)
        vec_put(vector, block, vec_at(work, matrix->rank[block]));
}
