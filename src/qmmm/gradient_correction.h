/* What the fixed charges of an embedding's cheap part missed at the geometries that were evaluated
 * last. A path's images take turns on one potential or its clones, so the right one is found again
 * by its geometry. Threads may share the store. */
#pragma once

#include "qmmm/potential.h"

/* Reference-counted, and constant once it is stored. */
typedef struct {
    guint key;
    int n_pulled;
    int *pulled;          /* atoms outside the core */
    double *slopes;       /* [n_pulled][3]: the gradient that was missed on them */
    double offset;        /* makes the energy zero where it was taken */
    double *core_charges; /* the SCF's */
} Remainder;

/* From the costly part's gradient at x. Takes ownership of `core_charges`. */
Remainder *remainder_new(const Potential *potential, const double *x, const double *gradient,
                         double *core_charges);
void remainder_release(Remainder *remainder);
/* Adds its first-order energy, and that gradient. */
void remainder_add(const Remainder *remainder, Point *point);

typedef struct Remainders Remainders;

Remainders *remainders_new(int n_atoms);
void remainders_free(Remainders *store);
void remainders_keep(Remainders *store, Remainder *remainder);
/* Replaces *current by the one that was taken at exactly x, if there is one. */
void remainders_recall(Remainders *store, const double *x, Remainder **current);
