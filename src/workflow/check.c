#include "workflow/check.h"

#include "base/system.h"
#include "math/vector.h"
#include "prep/snapshot.h"
#include "workflow/model/calculator.h"

/* In the time of one gradient, the relaxation of the environment included. They come from the runs
 * of docs/performance.md: a minimisation took 65 with 24 QM atoms and about 120 with 229; a
 * Hessian 1.2 for each of its gradients; and `all` 1,100 beside its three Hessians. */
#define MINIMISATION_COST 90.0
#define HESSIAN_OVERHEAD 1.2
#define BARRIER_COST 1100.0
#define BARRIER_HESSIANS 3.0

#define NUDGE 0.02 /* bohr; about one step of a search */

typedef struct {
    const CheckOptions *options;
    Log *log;
    CheckResult *result;
    Error *first; /* fault */
} Checker;

void check_result_clear(CheckResult *result) {
    system_free(result->system);
    g_clear_pointer(&result->faults, g_ptr_array_unref);
    g_clear_pointer(&result->clashes, g_array_unref);
    g_free(result->cuts);
    g_free(result->level);
}

static bool record(Checker *checker, bool passed, const Error *error) {
    if (passed)
        return true;
    char *text = error_text(error);
    log_line(checker->log, LOG_MILESTONE, "Fault: %s", text);
    if (!checker->result->faults->len)
        *checker->first = *error;
    g_ptr_array_add(checker->result->faults, text);
    return false;
}

static void check_electrons(Checker *checker) {
    CheckResult *result = checker->result;
    System *system = result->system;
    SystemOptions *options = &system->options;
    Error error;
    if (system->topology)
        log_line(checker->log, LOG_MILESTONE, "The topology's charges in the QM region: %.2f",
                 system_topology_charge(system));
    if (system->topology && !options->has_charge && !options->ligand_charge) {
        options->has_charge = true;
        options->charge = (int)lround(system_topology_charge(system));
        log_warning(checker->log, "no charge is given, so %d is tried; calculations need -q or -l",
                    options->charge);
    }
    result->parity_fits =
        record(checker, system_count_electrons(system, checker->log, &error), &error);
    result->has_electrons = result->parity_fits || error.kind != ERROR_USAGE;
    if (result->has_electrons)
        log_line(checker->log, LOG_MILESTONE,
                 "QM region: charge %d, multiplicity %d, %ld electrons", system->charge,
                 system->multiplicity, system_n_electrons(system));
}

/* The first gradient is not timed, as in a search each starts from the last wavefunction. */
static bool time_gradient(Checker *checker, double *seconds, Error *error) {
    const System *system = checker->result->system;
    size_t size = 3 * (size_t)system->structure->n_atoms;
    g_autofree double *x = vector_copy(size, system->structure->x);
    g_autofree double *gradient = vector_new(size);
    g_autoptr(Model) model = model_new(system, &checker->options->model, x, checker->log, error);
    if (!model)
        return false;
    model_announce(model, checker->log);
    g_autoptr(Calculator) calculator =
        calculator_new(model, system->movable, x, false, checker->log, error);
    Point point = {x, 0, gradient};
    if (!calculator || !potential_evaluate(calculator->potential, &point, 1, error))
        return false;
    checker->result->gap = calculator_review(calculator, checker->log);
    checker->result->level = g_strdup(model->name);
    *seconds = INFINITY;
    for (int turn = 0; turn < 2; turn++) {
        for (size_t i = 0; i < size; i++)
            x[i] += system->movable[i / 3] ? NUDGE * sin((double)i) : 0;
        double started = system_seconds();
        if (!potential_evaluate(calculator->potential, &point, 1, error))
            return false;
        *seconds = fmin(*seconds, system_seconds() - started);
    }
    return true;
}

static double two_digits(double value) {
    g_autofree char *text = g_strdup_printf("%.2g", value);
    return g_ascii_strtod(text, NULL);
}

static void estimate_cost(Checker *checker, bool measure) {
    const System *system = checker->result->system;
    CostEstimate *cost = &checker->result->cost;
    double megabytes =
        pow(3.0 * (system->structure->n_atoms - system->n_frozen), 2) * sizeof(double) / 1e6;
    cost->hessian_gradients = 6 * qm_region_size(system->region);
    cost->hessian_megabytes = two_digits(megabytes);
    log_line(checker->log, LOG_MILESTONE, "A Hessian takes %d gradients and %.0f MB",
             cost->hessian_gradients, ceil(megabytes));
    double seconds = 0;
    Error error;
    cost->is_timed = measure && record(checker, time_gradient(checker, &seconds, &error), &error);
    if (!cost->is_timed)
        return;
    double hessian = HESSIAN_OVERHEAD * cost->hessian_gradients * seconds;
    cost->gradient_seconds = two_digits(seconds);
    cost->minimisation_seconds = two_digits(MINIMISATION_COST * seconds);
    cost->hessian_seconds = two_digits(hessian);
    cost->barrier_seconds = two_digits(BARRIER_COST * seconds + BARRIER_HESSIANS * hessian);
    log_line(checker->log, LOG_MILESTONE,
             "A gradient takes %.2g s here. Expect roughly %.0f s for a minimisation, %.0f s for a "
             "Hessian, and %.0f s for a barrier",
             seconds, ceil(cost->minimisation_seconds), ceil(cost->hessian_seconds),
             ceil(cost->barrier_seconds));
}

static void run_checks(Checker *checker) {
    CheckResult *result = checker->result;
    System *system = result->system;
    Log *log = checker->log;
    Error error;
    result->readable = record(checker, system_read_inputs(system, log, &error), &error);
    if (result->readable && system->topology)
        log_line(log, LOG_MILESTONE, "Atom order: that of the topology");
    bool layered =
        result->readable && record(checker, system_choose_layers(system, log, &error), &error);
    if (layered)
        result->layers = layers_announce(system->layers, system->structure->n_atoms, log);
    if (system->structure)
        result->n_residues_without_hydrogens = system_review_hydrogens(system, log);
    if (!result->readable)
        return;
    record(checker, system_check_geometry(system, &error), &error);
    result->clashes = system_review_clashes(system, true, log);
    if (!layered || !record(checker, system_cut_out_region(system, &error), &error))
        return;
    result->cuts = system_review_cuts(system, LOG_MILESTONE, log);
    check_electrons(checker);
    estimate_cost(checker, checker->options->measure && !result->faults->len);
}

bool stage_check(const CheckOptions *options, Log *log, CheckResult *result, Error *error) {
    *result = (CheckResult){g_new0(System, 1), strings_new(), .gap = NAN};
    result->system->options = options->system;
    run_checks(&(Checker){options, log, result, error});
    const Topology *topology = result->system->topology;
    size_t n_routine = topology ? topology->n_routine_cautions : 0;
    for (guint i = 0; i < log->warnings->len; i++)
        n_routine += snapshot_is_notice(log->warnings->pdata[i]);
    result->doubtful = log->warnings->len > n_routine;
    log_line(log, LOG_MILESTONE, "Result: %u faults, %u warnings", result->faults->len,
             log->warnings->len);
    return result->faults->len == 0;
}
