/* Preconditioned L-BFGS (Liu and Nocedal 1989) with a line search, for functions whose gradient is
 * fast: microiterations, back-transformations and interpolations. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    double (*function)(const double *x, double *gradient, void *context);
    void *context;
    /* Turns a force into a step. May be NULL. */
    void (*precondition)(void *preconditioner, double *vector);
    void *preconditioner;
    double force_limit;      /* done when no gradient component is above this... */
    double step_limit;       /* ...and no component of the next step above this */
    double max_displacement; /* stop early once a coordinate has moved this far */
    int max_steps;
    double noise; /* of the function's value, if that is more than double precision leaves */
} LbfgsOptions;

/* Remembers curvature from call to call, for a function that changes only a little between them. */
typedef struct Lbfgs Lbfgs;

Lbfgs *lbfgs_new(size_t dimension);
void lbfgs_free(Lbfgs *lbfgs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lbfgs, lbfgs_free)

/* Minimises from x, by at least one step if one lowers the function. Returns the steps taken. */
int lbfgs_minimise(Lbfgs *lbfgs, const LbfgsOptions *options, double *x);
