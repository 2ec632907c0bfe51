/* product_body.h in both precisions, for the instruction set of the file that includes this. */
#pragma once

#include "math/lanes.h"
#include "math/product_ops.h"

#include <omp.h>

/* A block of the result, with a row of b, fills the registers. */
enum { BLOCK_ROWS = 6, BLOCK_VECTORS = LANES == 8 ? 4 : 2 };

typedef struct {
    int first, end; /* columns */
    int n_vectors;
} Panel;

/* The panels are as even as whole vectors allow. */
static Panel panel_of(const Product *p, int index, int n_panels, int width) {
    int n_vectors = (p->c.columns + width - 1) / width;
    int first = index * n_vectors / n_panels;
    int end = (index + 1) * n_vectors / n_panels;
    return (Panel){first * width, MIN(end * width, p->c.columns), end - first};
}

/* In a triangle, the work grows with the row. */
static int first_row_of(const Product *p, int thread) {
    double share = (double)thread / omp_get_num_threads();
    int n_blocks = (p->c.rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
    return BLOCK_ROWS *
           (int)lround(n_blocks * (p->flags & (LOWER_RESULT | TRIANGULAR_A) ? sqrt(share) : share));
}

#define Real float
#define NAMED(name) name##_single
#include "math/product_body.h"

#define Real double
#define NAMED(name) name##_double
#include "math/product_body.h"

static inline void run_product(const Product *product, bool single) {
#pragma omp parallel num_threads(product->n_threads)
    (single ? run_single : run_double)(product);
}
