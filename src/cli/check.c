/* mlmm check: the steps of system_load, carried on past a failure wherever the next can be. */
#include "base/system.h"
#include "chem/element.h"
#include "cli/job.h"
#include "math/vector.h"
#include "prep/structures.h"
#include "workflow/model/calculator.h"

#include <string.h>

/* In the time of one gradient, the relaxation of the environment included. They come from the runs
 * of docs/performance.md: a minimisation took 65 with 24 QM atoms and about 120 with 229; a
 * Hessian 1.2 for each of its gradients; and `all` 1,100 beside its three Hessians. */
#define MINIMISATION_COST 90.0
#define HESSIAN_OVERHEAD 1.2
#define BARRIER_COST 1100.0
#define BARRIER_HESSIANS 3.0

#define NUDGE 0.02 /* bohr; about one step of a search */

enum { MOST_LISTED = 300 };

typedef struct {
    Job *job;
    System *system;
    json_t *errors;
    Error first;
} Check;

static bool record(Check *check, bool passed, const Error *error) {
    if (passed)
        return true;
    g_autofree char *text = error_text(error);
    log_line(&check->job->log, LOG_MILESTONE, "Fault: %s", text);
    if (!json_array_size(check->errors))
        check->first = *error;
    json_array_append_new(check->errors, json_string(text));
    return false;
}

static void set(Check *check, const char *key, json_t *value) {
    json_object_set_new(check->job->summary, key, value);
}

static bool check_inputs(Check *check) {
    Job *job = check->job;
    System *system = check->system;
    Error error;
    bool sound =
        record(check, system_read_inputs(system, &job->settings, &job->log, &error), &error);
    if (system->topology)
        set(check, "atom_order_matches", json_boolean(sound));
    if (sound && system->topology)
        log_line(&job->log, LOG_MILESTONE, "Atom order: that of the topology");
    return sound;
}

static bool check_layers(Check *check) {
    Job *job = check->job;
    Error error;
    if (!record(check,
                system_choose_layers(check->system, &job->settings, false, &job->log, &error),
                &error))
        return false;
    int n_atoms = check->system->structure->n_atoms;
    json_object_update_new(job->summary,
                           describe_layers(check->system->layers, n_atoms, &job->log));
    return true;
}

static bool check_electrons(Check *check) {
    Job *job = check->job;
    Settings *settings = &job->settings;
    System *system = check->system;
    double implied = system->topology ? system_topology_charge(system) : 0;
    if (system->topology) {
        log_line(&job->log, LOG_MILESTONE, "The topology's charges in the QM region: %.2f",
                 implied);
        set(check, "topology_charge", json_real(round(implied * 1000) / 1000));
    }
    Error error;
    if (system->topology && !settings_given(settings, "charge") &&
        !settings_given(settings, "ligand_charge")) {
        g_autofree char *text = g_strdup_printf("%ld", lround(implied));
        settings_set(settings, option_by_key(settings->command, "charge"), text, &error);
        log_warning(&job->log, "no charge is given, so %s is tried; calculations need -q or -l",
                    text);
    }
    bool sound = record(check, system_count_electrons(system, settings, &job->log, &error), &error);
    if (!sound && error.kind == ERROR_USAGE)
        return false;
    long n_electrons = system_n_electrons(system);
    log_line(&job->log, LOG_MILESTONE, "QM region: charge %d, multiplicity %d, %ld electrons",
             system->charge, system->multiplicity, n_electrons);
    json_object_update_new(job->summary, json_pack("{s:i, s:i, s:I, s:b}", "charge", system->charge,
                                                   "spin", system->multiplicity, "n_electrons",
                                                   (json_int_t)n_electrons, "parity_fits", sound));
    return sound;
}

/* The first gradient is not timed, as in a search each starts from the last wavefunction. */
static bool time_gradient(Check *check, double *seconds, Error *error) {
    Job *job = check->job;
    const System *system = check->system;
    size_t size = 3 * (size_t)system->structure->n_atoms;
    g_autoptr(Calculator) level =
        calculator_new(system, system->movable, &job->settings, &job->log, error);
    g_autofree double *x = g_memdup2(system->structure->x, size * sizeof *x);
    g_autofree double *gradient = vector_new(size);
    Point point = {x, 0, gradient};
    if (!level || !potential_evaluate(level->potential, &point, 1, error))
        return false;
    calculator_review(level, &job->log, job->summary);
    set(check, "level", json_text(level->name));
    *seconds = INFINITY;
    for (int turn = 0; turn < 2; turn++) {
        for (size_t i = 0; i < size; i++)
            x[i] += system->movable[i / 3] ? NUDGE * sin((double)i) : 0;
        double started = system_seconds();
        if (!potential_evaluate(level->potential, &point, 1, error))
            return false;
        *seconds = fmin(*seconds, system_seconds() - started);
    }
    return true;
}

static double two_digits(double value) {
    g_autofree char *text = g_strdup_printf("%.2g", value);
    return g_ascii_strtod(text, NULL);
}

static json_t *rounded(double value) {
    return json_real(two_digits(value));
}

static void estimate_cost(Check *check, bool measure) {
    const System *system = check->system;
    int n_gradients = 6 * qm_region_size(system->model);
    double dimension = 3.0 * (system->structure->n_atoms - system->n_frozen);
    double megabytes = dimension * dimension * sizeof(double) / 1e6;
    json_t *cost = json_pack("{s:i, s:o}", "hessian_gradients", n_gradients, "hessian_megabytes",
                             rounded(megabytes));
    set(check, "cost", cost);
    log_line(&check->job->log, LOG_MILESTONE, "A Hessian takes %d gradients and %.0f MB",
             n_gradients, ceil(megabytes));
    double seconds = 0;
    Error error;
    if (!measure || !record(check, time_gradient(check, &seconds, &error), &error))
        return;
    double minimisation = MINIMISATION_COST * seconds;
    double hessian = HESSIAN_OVERHEAD * n_gradients * seconds;
    double barrier = BARRIER_COST * seconds + BARRIER_HESSIANS * hessian;
    json_object_update_new(cost, json_pack("{s:o, s:o, s:o, s:o}", "gradient_seconds",
                                           rounded(seconds), "minimisation_seconds",
                                           rounded(minimisation), "hessian_seconds",
                                           rounded(hessian), "barrier_seconds", rounded(barrier)));
    log_line(&check->job->log, LOG_MILESTONE,
             "A gradient takes %.2g s here. Expect roughly %.0f s for a minimisation, %.0f s for a "
             "Hessian, and %.0f s for a barrier",
             seconds, ceil(two_digits(minimisation)), ceil(two_digits(hessian)),
             ceil(two_digits(barrier)));
}

/* Each with a selector that scans and restraints take. */
static json_t *list_model(const System *system) {
    json_t *list = json_array();
    for (int i = 0; i < MIN(system->model->n_real, MOST_LISTED); i++) {
        int index = system->model->real[i];
        const Atom *atom = &system->structure->atoms[index];
        g_autofree char *text =
            atom->name[0] ? g_strdup_printf("%d %s%s%s,%s%s,%s", index + 1, atom->chain,
                                            atom->chain[0] ? ":" : "", atom->residue_name,
                                            atom->residue_number, atom->insertion, atom->name)
                          : g_strdup_printf("%d %s", index + 1, element_symbol(atom->number));
        json_array_append_new(list, json_text(text));
    }
    return list;
}

static void run_checks(Check *check) {
    Job *job = check->job;
    System *system = check->system;
    bool readable = check_inputs(check);
    bool layered = readable && check_layers(check);
    if (system->structure)
        set(check, "n_residues_without_hydrogens",
            json_integer(system_review_hydrogens(system, &job->log)));
    if (!readable)
        return;
    Error error;
    record(check, system_check_geometry(system, &error), &error);
    set(check, "clashes", system_review_clashes(system, true, &job->log));
    if (!layered || !record(check, system_cut_out_model(system, &job->settings, &error), &error))
        return;
    set(check, "ml_atoms", list_model(system));
    set(check, "cut_bonds", system_review_cuts(system, LOG_MILESTONE, &job->log));
    check_electrons(check);
    estimate_cost(check, settings_bool(&job->settings, "measure") && !job->dry_run &&
                             !json_array_size(check->errors));
}

bool run_check(Job *job, Error *error) {
    g_autoptr(System) system = system_new(settings_text(&job->settings, "input"),
                                          settings_text(&job->settings, "ref_pdb"));
    Check check = {job, system, json_array(), {0}};
    run_checks(&check);
    size_t n_errors = json_array_size(check.errors);
    size_t n_warnings = json_array_size(job->log.warnings);
    set(&check, "faults", check.errors);
    size_t n_routine = system->topology ? system->topology->n_routine_cautions : 0;
    set(&check, "status", json_string(n_warnings > n_routine ? "doubtful" : "ok"));
    log_line(&job->log, LOG_MILESTONE, "Result: %zu faults, %zu warnings", n_errors, n_warnings);
    *error = check.first;
    return n_errors == 0;
}
