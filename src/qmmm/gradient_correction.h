/* The core's charges at the geometries that were evaluated last, and what an embedding's low level
 * misses there with them. A path's images take turns on one potential or its clones, so the right
 * one is found again by its geometry. Threads may share the store. */
#pragma once

#include "qmmm/potential.h"

/* Reference-counted, and constant once it is stored. */
typedef struct {
    guint key;
    int n_pulled;
    int *pulled;          /* atoms outside the core */
    double *slopes;       /* [n_pulled][3]: the gradient that was missed on them */
    double *origins;      /* [n_pulled][3]: where they were */
    double *core_charges; /* the SCF's */
} GradientCorrection;

/* From the high level's gradient at x. Takes ownership of `core_charges`. */
GradientCorrection *gradient_correction_new(const Potential *potential, const double *x,
                                            const double *gradient, double *core_charges);
void gradient_correction_release(GradientCorrection *correction);
/* Adds an energy that has those slopes at the origins, and levels off as an atom moves away. */
void gradient_correction_add(const GradientCorrection *correction, Point *point);

typedef struct CorrectionCache CorrectionCache;

CorrectionCache *correction_cache_new(int n_atoms);
void correction_cache_free(CorrectionCache *store);
void correction_cache_keep(CorrectionCache *store, GradientCorrection *correction);
/* Replaces *current by the one that was taken at exactly x, if there is one. */
bool correction_cache_recall(CorrectionCache *store, const double *x, GradientCorrection **current);
