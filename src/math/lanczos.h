/* The lowest eigenvector of a dense symmetric matrix, by Lanczos's method. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* False if the lowest eigenvalue does not stand apart enough to be found in a few hundred products.
 */
bool lanczos_lowest(size_t n, const double *a, double *value, double *vector);
