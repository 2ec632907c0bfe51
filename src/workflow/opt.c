#include "workflow/opt.h"

#include "math/vector.h"

enum { MOST_BOND_WARNINGS = 10 };

void opt_options_clear(OptOptions *options) {
    g_clear_pointer(&options->restraints, g_array_unref);
    mode_options_clear(&options->modes);
}

void opt_result_clear(OptResult *result) {
    g_free(result->search.x);
    g_clear_pointer(&result->imaginary, g_array_unref);
}

/* A proton that hops during a minimisation changes what was minimised, and is easy to miss. */
static void warn_of_reactions(const Task *task, const double *before, const double *after) {
    const Structure *structure = task_system(task)->structure;
    g_autoptr(GArray) changes = task_bond_changes(task, before, after);
    for (guint i = 0; i < MIN(changes->len, MOST_BOND_WARNINGS); i++) {
        BondChange change = g_array_index(changes, BondChange, i);
        log_warning(task->log, "a bond %s between %s and %s: %.2f Å became %.2f Å",
                    change.formed ? "formed" : "broke", atom_label(structure, change.a).text,
                    atom_label(structure, change.b).text, change.before * ANGSTROM_PER_BOHR,
                    change.after * ANGSTROM_PER_BOHR);
    }
    if (changes->len > MOST_BOND_WARNINGS)
        log_warning(task->log, "%u more bonds formed or broke", changes->len - MOST_BOND_WARNINGS);
}

/* Counts the imaginary modes and, if `may_go_on`, restarts the search below them. */
static bool leave_saddle(Driver *driver, const OptOptions *options, bool may_go_on,
                         OptResult *result, Error *error) {
    const Task *task = driver->task;
    g_autofree double *x = vector_copy(task_dimension(task), driver->state->x);
    const Potential *potential = task_potential(task);
    g_autoptr(Hessian) hessian = modes_hessian(task, x, &options->modes, error);
    if (!hessian)
        return false;
    bool real = vibrations_are_real(potential, x, hessian, options->modes.zero_cutoff);
    g_autoptr(Vibrations) vibrations = real ? NULL : vibrations_new(potential, x, hessian, error);
    if (!real && !vibrations)
        return false;
    size_t count = real ? 0 : vibrations_count_imaginary(vibrations, options->modes.zero_cutoff);
    log_line(task->log, LOG_MILESTONE, "Imaginary modes: %zu", count);
    g_clear_pointer(&result->imaginary, g_array_unref);
    result->imaginary = modes_list(vibrations, count);
    if (!count || !may_go_on)
        return true;
    g_autofree double *modes = vibrations_modes(vibrations, count, error);
    if (!modes || !flatten_displace(task, &options->flatten, modes, count, -1, x, error))
        return false;
    minimum_restart(driver->state, x);
    return true;
}

static bool minimise(Driver *driver, const OptOptions *options, OptResult *result, Error *error) {
    for (int round = 0; driver->state->status == MINIMUM_RUNNING; round++) {
        if (!driver_run(driver, error))
            return false;
        if (options->flatten.wanted && driver->state->status == MINIMUM_CONVERGED &&
            !leave_saddle(driver, options, round < options->flatten.max_rounds, result, error))
            return false;
    }
    return driver_review(driver, options->flatten.wanted, error);
}

bool stage_opt(const Task *task, const double *x, const OptOptions *options, OptResult *result,
               Error *error) {
    g_autoptr(Minimum) state = minimum_new(task_potential(task)->n_atoms, x);
    g_autoptr(Frames) frames = options->dump ? frames_new(task_potential(task), x) : NULL;
    Driver driver = {.task = task,
                     .options = &options->search,
                     .state = state,
                     .restraints = options->restraints,
                     .frames = frames,
                     .print_every = options->print_every};
    driver_announce(&driver, options->search.method == MINIMISE_RFO ? "RFO" : "L-BFGS");
    if (!minimise(&driver, options, result, error) ||
        !driver_finish(&driver, &result->search, error))
        return false;
    result->status = result->search.status;
    if (result->imaginary && result->imaginary->len && result->status == SEARCH_CONVERGED) {
        result->status = SEARCH_NOT_CONVERGED;
        log_warning(task->log, "%u imaginary modes are left after %d rounds of flattening",
                    result->imaginary->len, options->flatten.max_rounds);
    }
    warn_of_reactions(task, x, state->x);
    system_review_coordination(task_system(task), state->x, task->log);
    log_line(task->log, LOG_MILESTONE, "Result: %s after %d cycles, energy %.9f hartree",
             search_status_names[result->status], state->n_cycles, result->search.energy);
    return true;
}
