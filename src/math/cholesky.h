/* The inverse of a dense Cholesky factor, by halves, so that nearly all of it is matrix products.
 */
#pragma once

#include "math/product.h"

/* Replaces the lower triangle of A = L L' by the inverse of L, and the upper one by zeros. False if
 * A is not positive definite. `scratch` is as large. */
bool cholesky_invert(Multiplier *multiplier, Submatrix a, Submatrix scratch);
