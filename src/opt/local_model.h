/* What a search models, and with which primitives. If the potential is split, its low level is kept
 * exact and only the high level, over the core's atoms, is modelled; otherwise the whole energy is,
 * over every movable atom. */
#pragma once

#include "opt/quadratic.h"
#include "qmmm/potential.h"

typedef struct {
    Potential *potential;
    bool split;
    Coordinates coordinates;
    AtomSet *modelled;
    GArray *primitives; /* of the last quadratic model */
    double *diagonal;
    double low_level_energy; /* at the last centre */
} LocalModel;

/* A potential without a low level is never split. */
LocalModel *local_model_new(Potential *potential, bool split, Coordinates coordinates);
void local_model_free(LocalModel *local);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LocalModel, local_model_free)

/* Evaluates the low level exactly at x, which centres its approximation there. */
void local_model_centre(LocalModel *local, const double *x);
/* The modelled part's gradient at x, from the whole one. Leaves the low level centred there. */
Sample local_model_sample(LocalModel *local, const double *x, const double *gradient);

/* The model about x, which is where the last of `samples` that is no probe was taken. It is valid
 * until the next call. */
QuadraticOptions local_model_quadratic(LocalModel *local, const double *x, const GArray *samples,
                                       Update update);
