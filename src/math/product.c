#include "math/product_ops.h"

enum { PADDING = 16, ALIGNMENT = 64 };
#define FEWEST_TERMS_TO_THREAD 5e5

void multiplier_clear(Multiplier *multiplier) {
    g_aligned_free(multiplier->packed);
    multiplier->packed = NULL;
    multiplier->capacity = 0;
}

void multiply(Multiplier *multiplier, Submatrix c, double factor, Submatrix a, Submatrix b,
              unsigned flags) {
    static void (*const kernels[N_INSTRUCTION_SETS])(const Product *, bool) =
        BY_INSTRUCTION_SET(product);
    int depth = flags & TRANSPOSE_A ? a.rows : a.columns;
    g_assert(c.rows == (flags & TRANSPOSE_A ? a.columns : a.rows));
    g_assert(c.columns == (flags & TRANSPOSE_B ? b.rows : b.columns));
    g_assert(depth == (flags & TRANSPOSE_B ? b.columns : b.rows));
    size_t size = (size_t)(c.rows + c.columns + 2 * PADDING) * (size_t)(depth + PADDING) *
                  (multiplier->single ? sizeof(float) : sizeof(double));
    if (size > multiplier->capacity) {
        multiplier_clear(multiplier);
        multiplier->packed = g_aligned_alloc(multiplier->capacity = size, 1, ALIGNMENT);
    }
    bool shared = (double)c.rows * c.columns * depth >= FEWEST_TERMS_TO_THREAD;
    Product product = {
        c, a, b, factor, flags, depth, shared ? multiplier->n_threads : 1, multiplier->packed};
    kernels[multiplier->set](&product, multiplier->single);
}
