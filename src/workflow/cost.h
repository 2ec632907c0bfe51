/* What calculations on a model will cost, from a few pieces of them that are timed here. */
#pragma once

#include "workflow/model/calculator.h"

/* Each figure has two significant digits. */
typedef struct {
    int hessian_gradients; /* if it is taken by differences */
    double hessian_megabytes;
    bool is_timed;
    double gradient_seconds, minimisation_seconds, hessian_seconds, barrier_seconds;
} CostEstimate;

/* Without the times. */
CostEstimate cost_count(const System *system);
/* Adds them. The calculator's last gradient must be that of x. */
bool cost_time(CostEstimate *cost, Calculator *calculator, const double *x, Error *error);
