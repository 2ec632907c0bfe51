#include "math/lbfgs.h"

#include "math/vector.h"

#define LONGEST_STEP 0.4     /* bohr, in any coordinate */
#define ENERGY_NOISE 1e-12   /* hartree */
#define SUFFICIENT_FALL 1e-4 /* Armijo's constant */

enum { MEMORY = 24, MAX_BACKTRACKS = 20 };

typedef struct {
    double *s, *y;
    double sy;
} Secant;

struct Relaxer {
    size_t n;
    Secant memory[MEMORY];
    int n_learnt; /* the newest is at (n_learnt - 1) % MEMORY */
    double *gradient, *step, *trial, *trial_gradient;
};

Relaxer *relaxer_new(size_t dimension) {
    Relaxer *relaxer = g_new(Relaxer, 1);
    *relaxer = (Relaxer){.n = dimension,
                         .gradient = vector_new(dimension),
                         .step = vector_new(dimension),
                         .trial = vector_new(dimension),
                         .trial_gradient = vector_new(dimension)};
    for (int i = 0; i < MEMORY; i++)
        relaxer->memory[i] = (Secant){vector_new(dimension), vector_new(dimension), 0};
    return relaxer;
}

void relaxer_free(Relaxer *relaxer) {
    for (int i = 0; i < MEMORY; i++) {
        g_free(relaxer->memory[i].s);
        g_free(relaxer->memory[i].y);
    }
    g_free(relaxer->gradient);
    g_free(relaxer->step);
    g_free(relaxer->trial);
    g_free(relaxer->trial_gradient);
    g_free(relaxer);
}

/* The two-loop recursion. */
static void choose_step(Relaxer *relaxer, const RelaxPlan *plan) {
    size_t n = relaxer->n;
    double *step = relaxer->step;
    double shares[MEMORY];
    int oldest = MAX(relaxer->n_learnt - MEMORY, 0);
    vector_assign(n, step, relaxer->gradient);
    for (int i = relaxer->n_learnt - 1; i >= oldest; i--) {
        const Secant *secant = &relaxer->memory[i % MEMORY];
        shares[i % MEMORY] = vector_dot(n, secant->s, step) / secant->sy;
        vector_add(n, step, -shares[i % MEMORY], secant->y);
    }
    if (plan->precondition)
        plan->precondition(plan->preconditioner, step);
    for (int i = oldest; i < relaxer->n_learnt; i++) {
        const Secant *secant = &relaxer->memory[i % MEMORY];
        vector_add(n, step, shares[i % MEMORY] - vector_dot(n, secant->y, step) / secant->sy,
                   secant->s);
    }
    vector_scale(n, step, -1);
}

/* Shortens the step until it leads down. Near the bottom, where energies differ only by rounding,
 * the slope decides instead. */
static bool line_search(Relaxer *relaxer, const RelaxPlan *plan, const double *x, double *energy) {
    size_t n = relaxer->n;
    double shrink = fmin(1, LONGEST_STEP / vector_largest(n, relaxer->step));
    for (int attempt = 0; attempt < MAX_BACKTRACKS; attempt++) {
        vector_scale(n, relaxer->step, shrink);
        double slope = vector_dot(n, relaxer->step, relaxer->gradient);
        if (!(slope < 0))
            return false;
        vector_assign(n, relaxer->trial, x);
        vector_add(n, relaxer->trial, 1, relaxer->step);
        double reached = plan->function(relaxer->trial, relaxer->trial_gradient, plan->context);
        double rise = reached - *energy;
        if (rise <= SUFFICIENT_FALL * slope ||
            (rise < ENERGY_NOISE &&
             vector_dot(n, relaxer->step, relaxer->trial_gradient) < -slope)) {
            *energy = reached;
            return true;
        }
        shrink = fmin(fmax(-slope / (2 * (rise - slope)), 0.1), 0.5); /* the parabola's bottom */
    }
    return false;
}

static void accept_trial(Relaxer *relaxer, double *x) {
    size_t n = relaxer->n;
    double sy = vector_dot(n, relaxer->step, relaxer->trial_gradient) -
                vector_dot(n, relaxer->step, relaxer->gradient);
    if (sy > 0) {
        Secant *secant = &relaxer->memory[relaxer->n_learnt++ % MEMORY];
        vector_assign(n, secant->s, relaxer->step);
        vector_subtract(n, secant->y, relaxer->trial_gradient, relaxer->gradient);
        secant->sy = sy;
    }
    vector_assign(n, x, relaxer->trial);
    vector_assign(n, relaxer->gradient, relaxer->trial_gradient);
}

static double farthest(size_t n, const double *a, const double *b) {
    double largest = 0;
    for (size_t i = 0; i < n; i++)
        largest = MAX(largest, fabs(a[i] - b[i]));
    return largest;
}

int relax(Relaxer *relaxer, const RelaxPlan *plan, double *x) {
    size_t n = relaxer->n;
    g_autofree double *start = vector_copy(n, x);
    double energy = plan->function(x, relaxer->gradient, plan->context);
    int n_steps = 0;
    while (n_steps < plan->max_steps && farthest(n, x, start) < plan->leash) {
        choose_step(relaxer, plan);
        if (n_steps > 0 && vector_largest(n, relaxer->gradient) <= plan->force_limit &&
            vector_largest(n, relaxer->step) <= plan->step_limit)
            break;
        if (line_search(relaxer, plan, x, &energy)) {
            accept_trial(relaxer, x);
            n_steps++;
        } else if (relaxer->n_learnt > 0) {
            relaxer->n_learnt = 0;
        } else {
            break;
        }
    }
    return n_steps;
}
