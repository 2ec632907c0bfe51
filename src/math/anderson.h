/* Anderson's acceleration of the iteration x <- x + step(x), which is Pulay's DIIS on the steps. */
#pragma once

#include <glib.h>

typedef struct Anderson Anderson;

/* It remembers that many earlier points of n values. */
Anderson *anderson_new(size_t n, int memory);
void anderson_free(Anderson *anderson);
void anderson_forget(Anderson *anderson);
/* Moves x on, by `damping` times the least step that the points so far promise. */
void anderson_advance(Anderson *anderson, double *x, const double *step, double damping);
