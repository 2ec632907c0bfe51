/* L-BFGS with a backtracking line search. */
#include "math/lbfgs.h"

#include "math/vector.h"

#define LONGEST_STEP 0.4         /* bohr, in any coordinate */
#define ENERGY_NOISE 1e-12       /* hartree */
#define SUFFICIENT_DECREASE 1e-4 /* Armijo's constant */

enum { MEMORY = 24, MAX_BACKTRACKS = 20, STEPS_PER_SCALE = 4 };

typedef struct {
    double *s, *y;
    double sy;
} CorrectionPair;

struct Lbfgs {
    size_t n;
    CorrectionPair memory[MEMORY];
    int n_pairs;  /* the newest is at (n_pairs - 1) % MEMORY */
    double scale; /* of the preconditioner */
    double *gradient, *step, *trial, *trial_gradient;
};

Lbfgs *lbfgs_new(size_t dimension) {
    Lbfgs *lbfgs = g_new(Lbfgs, 1);
    *lbfgs = (Lbfgs){.n = dimension,
                     .gradient = vector_new(dimension),
                     .step = vector_new(dimension),
                     .trial = vector_new(dimension),
                     .trial_gradient = vector_new(dimension)};
    for (int i = 0; i < MEMORY; i++)
        lbfgs->memory[i] = (CorrectionPair){vector_new(dimension), vector_new(dimension), 0};
    return lbfgs;
}

void lbfgs_free(Lbfgs *lbfgs) {
    for (int i = 0; i < MEMORY; i++) {
        g_free(lbfgs->memory[i].s);
        g_free(lbfgs->memory[i].y);
    }
    g_free(lbfgs->gradient);
    g_free(lbfgs->step);
    g_free(lbfgs->trial);
    g_free(lbfgs->trial_gradient);
    g_free(lbfgs);
}

/* What makes the preconditioner agree with the newest curvature, so that a whole step is nearly
 * always taken (Shanno and Phua 1978). It costs a solve, so it is renewed only now and then. */
static double preconditioner_scale(Lbfgs *lbfgs, const LbfgsOptions *options) {
    if (!lbfgs->n_pairs)
        return 1;
    if (lbfgs->n_pairs > STEPS_PER_SCALE && lbfgs->n_pairs % STEPS_PER_SCALE)
        return lbfgs->scale;
    const CorrectionPair *pair = &lbfgs->memory[(lbfgs->n_pairs - 1) % MEMORY];
    vector_assign(lbfgs->n, lbfgs->trial, pair->y);
    options->precondition(options->preconditioner, lbfgs->trial);
    double scale = pair->sy / vector_dot(lbfgs->n, pair->y, lbfgs->trial);
    return lbfgs->scale = lbfgs->n_pairs > 1 ? (lbfgs->scale + scale) / 2 : scale;
}

/* The two-loop recursion. */
static void choose_step(Lbfgs *lbfgs, const LbfgsOptions *options) {
    size_t n = lbfgs->n;
    double *step = lbfgs->step;
    double alpha[MEMORY];
    int oldest = MAX(lbfgs->n_pairs - MEMORY, 0);
    vector_assign(n, step, lbfgs->gradient);
    for (int i = lbfgs->n_pairs - 1; i >= oldest; i--) {
        const CorrectionPair *pair = &lbfgs->memory[i % MEMORY];
        alpha[i % MEMORY] = vector_dot(n, pair->s, step) / pair->sy;
        vector_add(n, step, -alpha[i % MEMORY], pair->y);
    }
    if (options->precondition) {
        options->precondition(options->preconditioner, step);
        vector_scale(n, step, preconditioner_scale(lbfgs, options));
    }
    for (int i = oldest; i < lbfgs->n_pairs; i++) {
        const CorrectionPair *pair = &lbfgs->memory[i % MEMORY];
        vector_add(n, step, alpha[i % MEMORY] - vector_dot(n, pair->y, step) / pair->sy, pair->s);
    }
    vector_scale(n, step, -1);
}

/* Shortens the step until the energy falls enough. Near the minimum, where energies differ only by
 * rounding, the slope decides instead. */
static bool line_search(Lbfgs *lbfgs, const LbfgsOptions *options, const double *x,
                        double *energy) {
    size_t n = lbfgs->n;
    double shrink = fmin(1, LONGEST_STEP / vector_largest(n, lbfgs->step));
    for (int attempt = 0; attempt < MAX_BACKTRACKS; attempt++) {
        vector_scale(n, lbfgs->step, shrink);
        double slope = vector_dot(n, lbfgs->step, lbfgs->gradient);
        if (!(slope < 0))
            return false;
        vector_assign(n, lbfgs->trial, x);
        vector_add(n, lbfgs->trial, 1, lbfgs->step);
        double reached = options->function(lbfgs->trial, lbfgs->trial_gradient, options->context);
        double rise = reached - *energy;
        if (rise <= SUFFICIENT_DECREASE * slope ||
            (rise < ENERGY_NOISE + options->noise &&
             vector_dot(n, lbfgs->step, lbfgs->trial_gradient) < -slope)) {
            *energy = reached;
            return true;
        }
        shrink = fmin(fmax(-slope / (2 * (rise - slope)), 0.1), 0.5); /* the parabola's minimum */
    }
    return false;
}

static void accept_trial(Lbfgs *lbfgs, double *x) {
    size_t n = lbfgs->n;
    double sy = vector_dot(n, lbfgs->step, lbfgs->trial_gradient) -
                vector_dot(n, lbfgs->step, lbfgs->gradient);
    if (sy > 0) {
        CorrectionPair *pair = &lbfgs->memory[lbfgs->n_pairs++ % MEMORY];
        vector_assign(n, pair->s, lbfgs->step);
        vector_subtract(n, pair->y, lbfgs->trial_gradient, lbfgs->gradient);
        pair->sy = sy;
    }
    vector_assign(n, x, lbfgs->trial);
    vector_assign(n, lbfgs->gradient, lbfgs->trial_gradient);
}

static double max_difference(size_t n, const double *a, const double *b) {
    double largest = 0;
    for (size_t i = 0; i < n; i++)
        largest = MAX(largest, fabs(a[i] - b[i]));
    return largest;
}

int lbfgs_minimise(Lbfgs *lbfgs, const LbfgsOptions *options, double *x) {
    size_t n = lbfgs->n;
    g_autofree double *start = vector_copy(n, x);
    double energy = options->function(x, lbfgs->gradient, options->context);
    int n_steps = 0;
    while (n_steps < options->max_steps &&
           max_difference(n, x, start) < options->max_displacement) {
        choose_step(lbfgs, options);
        if (n_steps > 0 && vector_largest(n, lbfgs->gradient) <= options->force_limit &&
            vector_largest(n, lbfgs->step) <= options->step_limit)
            break;
        if (line_search(lbfgs, options, x, &energy)) {
            accept_trial(lbfgs, x);
            n_steps++;
        } else if (lbfgs->n_pairs > 0) {
            lbfgs->n_pairs = 0;
        } else {
            break;
        }
    }
    return n_steps;
}
