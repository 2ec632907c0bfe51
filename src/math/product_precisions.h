/* product_body.h in both precisions, for the instruction set of the file that includes this. */
#pragma once

#include "math/lanes.h"
#include "math/product_ops.h"

/* A block of the result, with a row of b, fills the registers. */
enum { BLOCK_ROWS = 6, BLOCK_VECTORS = LANES == 8 ? 4 : 2, TASK_ROWS = 8 * BLOCK_ROWS };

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
