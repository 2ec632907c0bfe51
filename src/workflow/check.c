#include "workflow/check.h"

#include "math/vector.h"
#include "prep/snapshot.h"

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
    if (system->topology && !options->has_charge && !options->ligand_charge &&
        !options->qm_selection) {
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

static bool try_upper_level(Checker *checker, const Model *lower, const double *x, Error *error) {
    const RefineOptions *options = &checker->options->refine;
    CostEstimate *cost = &checker->result->cost;
    g_autoptr(Model) model = model_at_level(lower, &options->level);
    g_autoptr(Calculator) upper =
        calculator_new(model, lower->system->movable, x, false, checker->log, error);
    if (!upper || !cost_time_refinement(cost, upper, options->max_gradients, x, error))
        return false;
    log_line(checker->log, LOG_MILESTONE,
             "A gradient of %s takes about %g s here. Expect %d for each step that is refined, and "
             "roughly %.0f s in all",
             model->name, cost->upper_gradient_seconds, cost->refinement_gradients,
             ceil(cost->refinement_seconds));
    return true;
}

static bool try_level(Checker *checker, Error *error) {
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
    if (!calculator || (!cost_is_estimated(calculator) &&
                        !potential_evaluate(calculator->potential, &point, 1, error)))
        return false;
    if (!cost_is_estimated(calculator))
        checker->result->gap = calculator_review(calculator, checker->log);
    checker->result->level = g_strdup(model->name);
    return cost_time(&checker->result->cost, calculator, x, error) &&
           (!checker->options->refine.level.kind || try_upper_level(checker, model, x, error));
}

static void estimate_cost(Checker *checker, bool measure) {
    CostEstimate *cost = &checker->result->cost;
    *cost = cost_count(checker->result->system);
    log_line(checker->log, LOG_MILESTONE,
             "A Hessian takes %.0f MB, and by differences %d gradients",
             ceil(cost->hessian_megabytes), cost->hessian_gradients);
    Error error;
    if (measure && record(checker, try_level(checker, &error), &error))
        log_line(checker->log, LOG_MILESTONE,
                 "A gradient takes %g s here. Expect roughly %.0f s for a minimisation, %.0f s "
                 "for a Hessian, and %.0f s for a barrier",
                 cost->gradient_seconds, ceil(cost->minimisation_seconds),
                 ceil(cost->hessian_seconds), ceil(cost->barrier_seconds));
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
    system_review_coordination(system, system->structure->x, log);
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
