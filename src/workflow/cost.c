#include "workflow/cost.h"

#include "base/system.h"
#include "math/matrix.h"
#include "math/vector.h"
#include "opt/minimum.h"

/* In cycles of a search, each a gradient with its microiterations. They come from the runs of
 * docs/performance.md. */
#define MINIMISATION_CYCLES 60.0
#define BARRIER_CYCLES 1100.0
#define BARRIER_HESSIANS 3.0
enum { MICRO_STEPS_PER_CYCLE = 40, TIMED_CYCLES = 3 };

/* In gradients. */
#define HESSIAN_PER_DIFFERENCE 1.2
#define ANALYTIC_HESSIAN_PER_ATOM 1.0

#define TYPICAL_STEP 0.05 /* bohr */
enum { TIMED_DIMENSION = 700 };

static double two_digits(double value) {
    g_autofree char *text = g_strdup_printf("%.2g", value);
    return g_ascii_strtod(text, NULL);
}

static double hessian_dimension(const System *system) {
    return 3.0 * (system->structure->n_atoms - system->n_frozen);
}

CostEstimate cost_count(const System *system) {
    double bytes = pow(hessian_dimension(system), 2) * sizeof(double);
    return (CostEstimate){.hessian_gradients = 6 * qm_region_size(system->region),
                          .hessian_megabytes = two_digits(bytes / 1e6)};
}

/* The first cycle, at x, needs no SCF and is not timed. The gradient is one step further on. */
static bool time_search(Potential *potential, const double *x, double *cycle_seconds,
                        double *gradient_seconds, Error *error) {
    MinimumOptions options = {.memory = TIMED_CYCLES,
                              .coordinates = COORDINATES_REDUNDANT,
                              .microiterations = true,
                              .preset = preset_by_name("never"),
                              .max_cycles = TIMED_CYCLES + 1,
                              .max_micro_steps = MICRO_STEPS_PER_CYCLE,
                              .trust_start = TYPICAL_STEP,
                              .trust_min = TYPICAL_STEP,
                              .trust_max = TYPICAL_STEP,
                              .cancelled = system_interrupted};
    g_autoptr(Minimum) state = minimum_new(potential->n_atoms, x);
    *cycle_seconds = INFINITY;
    for (int cycle = 0; cycle < TIMED_CYCLES; cycle++) {
        double started = system_seconds();
        if (!minimum_cycle(state, potential, &options, error))
            return false;
        if (cycle)
            *cycle_seconds = fmin(*cycle_seconds, system_seconds() - started);
    }
    double started = system_seconds();
    if (!potential_evaluate(potential, &(Point){state->next, 0, state->gradient}, 1, error))
        return false;
    *gradient_seconds = system_seconds() - started;
    *cycle_seconds = fmax(*cycle_seconds, *gradient_seconds);
    return true;
}

/* Scaled up from a smaller matrix. */
static bool time_eigenvalues(double dimension, double *seconds, Error *error) {
    size_t n = (size_t)fmin(dimension, TIMED_DIMENSION);
    double *matrix = matrix_new(n, n);
    for (size_t i = 0; i < n * n; i++)
        matrix[i] = sin((double)i * (double)i);
    matrix_symmetrise(n, matrix);
    double started = system_seconds();
    g_autoptr(Spectrum) spectrum = spectrum_new(n, matrix, error);
    *seconds = (system_seconds() - started) * pow(dimension / (double)n, 3);
    return spectrum != NULL;
}

bool cost_time(CostEstimate *cost, Calculator *calculator, const double *x, Error *error) {
    const System *system = calculator->model->system;
    double cycle = 0;
    double gradient = 0;
    double eigenvalues = 0;
    if (!time_search(calculator->potential, x, &cycle, &gradient, error) ||
        !time_eigenvalues(hessian_dimension(system), &eigenvalues, error))
        return false;
    double n_gradients = calculator->potential->traits & POTENTIAL_PREFERS_HESSIAN
                             ? ANALYTIC_HESSIAN_PER_ATOM * qm_region_size(system->region)
                             : HESSIAN_PER_DIFFERENCE * cost->hessian_gradients;
    double hessian = n_gradients * gradient + eigenvalues;
    cost->is_timed = true;
    cost->gradient_seconds = two_digits(gradient);
    cost->minimisation_seconds = two_digits(MINIMISATION_CYCLES * cycle);
    cost->hessian_seconds = two_digits(hessian);
    cost->barrier_seconds = two_digits(BARRIER_CYCLES * cycle + BARRIER_HESSIANS * hessian);
    return true;
}
