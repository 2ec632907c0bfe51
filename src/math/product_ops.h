/* What product.c asks of each instruction set. */
#pragma once

#include "math/product.h"

typedef struct {
    Submatrix c, a, b;
    double factor;
    unsigned flags;
    int depth; /* the length of each sum */
    int n_threads;
    void *packed; /* room for both operands, in rows that are padded to a cache line */
} Product;

void product_avx512(const Product *product, bool single);
void product_avx2(const Product *product, bool single);
void product_portable(const Product *product, bool single);
