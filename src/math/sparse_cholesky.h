/* The Cholesky factorisation of a sparse, positive definite matrix of 3 x 3 blocks, in envelope
 * (skyline) storage. The blocks are reordered to keep the envelope narrow, and the factor fits in
 * it. Callers use their own order throughout. */
#pragma once

#include <stddef.h>

/* The blocks off the diagonal that may be other than zero: those of block row i are in the block
 * columns neighbours[start[i]] up to, but without, neighbours[start[i + 1]]. It is symmetric. */
typedef struct {
    int n_blocks;
    const size_t *start;
    const int *neighbours;
} BlockPattern;

typedef struct {
    int n_blocks;
    int *rank;     /* by block: its place in the stored matrix */
    size_t *first; /* by stored row: its first column */
    size_t *end;   /* by stored row: one past its diagonal entry in `values` */
    double *values;
    double *work;
} SparseCholesky;

/* Zeroed. Fill it through sparse_cholesky_entry, factorise it once, and then solve. */
SparseCholesky *sparse_cholesky_new(const BlockPattern *pattern);
void sparse_cholesky_free(SparseCholesky *matrix);

/* The stored row, and column, of one of a block's three. */
static inline size_t sparse_cholesky_index(const SparseCholesky *matrix, int block, size_t axis) {
    return 3 * (size_t)matrix->rank[block] + axis;
}

/* A stored row, indexable by column from first[row] to row. */
static inline double *sparse_cholesky_row(const SparseCholesky *matrix, size_t row) {
    return matrix->values + (matrix->end[row] - 1 - row);
}

/* The entry for both (i, j) and (j, i), by stored indices. It must be in the pattern. */
static inline double *sparse_cholesky_entry(const SparseCholesky *matrix, size_t i, size_t j) {
    return i > j ? sparse_cholesky_row(matrix, i) + j : sparse_cholesky_row(matrix, j) + i;
}

void sparse_cholesky_factorise(SparseCholesky *matrix);
/* Replaces b, [n_blocks][3], by the solution of A x = b. */
void sparse_cholesky_solve(SparseCholesky *matrix, double *vector);
