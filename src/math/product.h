/* Matrix products for the SCF. Unlike BLAS's, they can work in single precision on matrices of
 * doubles, skip a triangle of the result, and give the same bits on any number of threads. */
#pragma once

#include "math/instruction_set.h"
#include "math/submatrix.h"

/* Serves one caller at a time. */
typedef struct {
    InstructionSet set;
    int n_threads;
    bool single; /* precision: twice as fast, with errors of 1e-7 of the product */
    void *packed;
    size_t capacity; /* bytes */
} Multiplier;

void multiplier_clear(Multiplier *multiplier);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Multiplier, multiplier_clear)

enum {
    TRANSPOSE_A = 1 << 0,
    TRANSPOSE_B = 1 << 1,
    PRODUCT_ADDS = 1 << 2, /* to c, instead of replacing it */
    LOWER_RESULT = 1 << 3, /* what lies above the diagonal of c is left undefined */
    TRIANGULAR_A = 1 << 4, /* a is zero above its diagonal */
};

/* c = factor a b. Unless a is the same too, c may be b. */
void multiply(Multiplier *multiplier, Submatrix c, double factor, Submatrix a, Submatrix b,
              unsigned flags);
