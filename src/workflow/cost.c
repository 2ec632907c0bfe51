#include "workflow/cost.h"

#include "base/system.h"
#include "math/matrix.h"
#include "math/vector.h"
#include "opt/minimum.h"

/* In cycles of a search, each a gradient with its microiterations. They come from the runs of
 * docs/performance.md. */
#define MINIMISATION_CYCLES 60.0
#define BARRIER_CYCLES 300.0
#define BARRIER_CYCLES_PER_QM_ATOM 4.0
#define BARRIER_HESSIANS 3.0
enum { MICRO_STEPS_PER_CYCLE = 40, TIMED_CYCLES = 3 };

/* In gradients. */
#define HESSIAN_PER_DIFFERENCE 1.2
#define ANALYTIC_HESSIAN_PER_ATOM 1.0

/* For one step, from the runs of docs/refinement.md: the upper level's gradients, and the work on
 * the corrected surface as a share of the barrier's. */
enum { REFINEMENT_GRADIENTS = 30 };
#define REFINEMENT_SHARE 1.5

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
    g_autoptr(Spectrum) spectrum = spectrum_new(n, matrix, true, error);
    *seconds = (system_seconds() - started) * pow(dimension / (double)n, 3);
    return spectrum != NULL;
}

bool cost_is_estimated(const Calculator *calculator) {
    return calculator->model->options.level.kind == LEVEL_DFT &&
           !qm_engine_runtime(calculator->engine).gpu_name[0];
}

static bool estimate_gradient(const Calculator *calculator, const double *x, double *seconds,
                              Error *error) {
    g_autofree double *sites = model_sites(calculator->model, x);
    return pyscf_estimate_seconds(calculator->engine, sites, seconds, error);
}

/* The first of two is not timed, for a worker warms up. */
static bool time_gradient(Calculator *calculator, const double *x, double *seconds, Error *error) {
    g_autofree double *sites = model_sites(calculator->model, x);
    g_autofree double *gradient = vector_new(model_site_dimension(calculator->model));
    for (int i = 0; i < 2; i++) {
        double started = system_seconds();
        if (!qm_evaluate(calculator->state, &(QmPoint){sites, .gradient = gradient}, 1, error))
            return false;
        *seconds = system_seconds() - started;
        sites[0] += TYPICAL_STEP;
    }
    return true;
}

bool cost_time_refinement(CostEstimate *cost, Calculator *upper, int max_gradients, const double *x,
                          Error *error) {
    double seconds = 0;
    if (!(cost_is_estimated(upper) ? estimate_gradient(upper, x, &seconds, error)
                                   : time_gradient(upper, x, &seconds, error)))
        return false;
    cost->upper_gradient_seconds = two_digits(seconds);
    cost->refinement_gradients = MIN(REFINEMENT_GRADIENTS, max_gradients);
    cost->refinement_seconds =
        two_digits(cost->refinement_gradients * seconds + REFINEMENT_SHARE * cost->barrier_seconds);
    return true;
}

bool cost_time(CostEstimate *cost, Calculator *calculator, const double *x, Error *error) {
    const System *system = calculator->model->system;
    double cycle = 0;
    double gradient = 0;
    double eigenvalues = 0;
    if (!(cost_is_estimated(calculator)
              ? estimate_gradient(calculator, x, &gradient, error)
              : time_search(calculator->potential, x, &cycle, &gradient, error)) ||
        !time_eigenvalues(hessian_dimension(system), &eigenvalues, error))
        return false;
    cycle = fmax(cycle, gradient);
    double n_gradients = calculator->potential->traits & POTENTIAL_PREFERS_HESSIAN
                             ? ANALYTIC_HESSIAN_PER_ATOM * qm_region_size(system->region)
                             : HESSIAN_PER_DIFFERENCE * cost->hessian_gradients;
    double hessian = n_gradients * gradient + eigenvalues;
    cost->is_timed = true;
    cost->gradient_seconds = two_digits(gradient);
    cost->minimisation_seconds = two_digits(MINIMISATION_CYCLES * cycle);
    cost->hessian_seconds = two_digits(hessian);
    double n_cycles = BARRIER_CYCLES + BARRIER_CYCLES_PER_QM_ATOM * qm_region_size(system->region);
    cost->barrier_seconds = two_digits(n_cycles * cycle + BARRIER_HESSIANS * hessian);
    return true;
}
