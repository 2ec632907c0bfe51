/* What calculations on a model will cost, from a few pieces of them that are timed here. */
#pragma once

#include "workflow/model/calculator.h"

/* Each figure has two significant digits. */
typedef struct {
    int hessian_gradients; /* if it is taken by differences */
    double hessian_megabytes;
    bool is_timed;
    double gradient_seconds, minimisation_seconds, hessian_seconds, barrier_seconds;
    /* With --refine: a gradient of the upper level, how many a step takes, and the time that those
     * and the work on the corrected surface add to a barrier's. 0 without it. */
    double upper_gradient_seconds, refinement_seconds;
    int refinement_gradients;
} CostEstimate;

/* Without the times. */
CostEstimate cost_count(const System *system);
/* Is a gradient so slow that its time is estimated, and none is computed? */
bool cost_is_estimated(const Calculator *calculator);
/* Adds them. Unless they are estimated, the calculator's last gradient must be that of x. */
bool cost_time(CostEstimate *cost, Calculator *calculator, const double *x, Error *error);
/* Then adds those of refining to the level of `upper`, in at most so many gradients. */
bool cost_time_refinement(CostEstimate *cost, Calculator *upper, int max_gradients, const double *x,
                          Error *error);
