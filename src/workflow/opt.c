#include "workflow/opt.h"

#include "chem/geometry.h"
#include "cli/search_options.h"
#include "math/vector.h"
#include "qmmm/restraints.h"
#include "workflow/driver.h"

enum { MOST_BOND_WARNINGS = 10 };

bool opt_settings_read(OptOptions *opt, const Settings *settings, const System *system,
                       Error *error) {
    *opt = (OptOptions){.search = minimum_settings(settings),
                        .dump = settings_bool(settings, "dump"),
                        .print_every = settings_int(settings, "print_every"),
                        .flatten = flatten_read(settings)};
    return !opt->flatten.wanted || mode_settings_read(&opt->modes, settings, system, error);
}

void opt_settings_clear(OptOptions *opt) {
    g_clear_pointer(&opt->restraints, g_array_unref);
    mode_settings_clear(&opt->modes);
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

static void describe_restraints(const Driver *driver) {
    json_t *list = json_array();
    for (guint i = 0; i < driver->restraints->len; i++) {
        const Restraint *r = &g_array_index(driver->restraints, Restraint, i);
        json_array_append_new(
            list, json_pack("{s:[ii], s:f, s:f}", "atoms_1based", r->atoms[0] + 1, r->atoms[1] + 1,
                            "target_angstrom", r->target * ANGSTROM_PER_BOHR, "final_angstrom",
                            atom_distance(driver->state->x, r->atoms[0], r->atoms[1]) *
                                ANGSTROM_PER_BOHR));
    }
    json_object_update_new(driver->task->summary,
                           json_pack("{s:f, s:o}", "restraint_energy_hartree",
                                     driver->state->energy - driver_energy(driver), "restraints",
                                     list));
}

static void describe_plan(const Task *task, const MinimumOptions *search) {
    bool micro = search->microiterations && task_system(task)->topology;
    log_line(task->log, LOG_MILESTONE, "Search: %s in %s coordinates%s, to %s in at most %d cycles",
             search->method == MINIMISE_RFO ? "RFO" : "L-BFGS",
             coordinates_name(search->coordinates), micro ? " with microiterations" : "",
             search->preset->name, search->max_cycles);
    json_object_update_new(task->summary,
                           json_pack("{s:s, s:s, s:b}", "opt_mode",
                                     search->method == MINIMISE_RFO ? "hess" : "grad", "coord_type",
                                     coordinates_name(search->coordinates), "microiter", micro));
}

/* Counts the imaginary modes and, if `may_go_on`, restarts the walk below them. */
static bool leave_saddle(Driver *driver, const OptOptions *settings, bool may_go_on, size_t *count,
                         Error *error) {
    const Task *task = driver->task;
    g_autofree double *x = vector_copy(task_dimension(task), driver->state->x);
    const Potential *potential = task->level->potential;
    g_autoptr(Hessian) hessian = modes_hessian(task, x, &settings->modes, error);
    if (!hessian)
        return false;
    bool real = vibrations_are_real(potential, x, hessian, settings->modes.zero_cutoff);
    g_autoptr(Vibrations) vibrations = real ? NULL : vibrations_new(potential, x, hessian, error);
    if (!real && !vibrations)
        return false;
    *count = real ? 0 : vibrations_count_imaginary(vibrations, settings->modes.zero_cutoff);
    log_line(task->log, LOG_MILESTONE, "Imaginary modes: %zu", *count);
    json_object_update_new(task->summary,
                           json_pack("{s:i, s:o}", "n_imaginary_modes", (int)*count,
                                     "imaginary_frequencies_cm", modes_list(vibrations, *count)));
    if (!*count || !may_go_on)
        return true;
    g_autofree double *modes = vibrations_modes(vibrations, *count, error);
    if (!modes || !flatten_displace(task, &settings->flatten, modes, *count, -1, x, error))
        return false;
    minimum_restart(driver->state, x);
    return true;
}

static bool minimise(Driver *driver, const OptOptions *settings, size_t *n_imaginary,
                     Error *error) {
    for (int round = 0; driver->state->status == MINIMUM_RUNNING; round++) {
        if (!driver_run(driver, error))
            return false;
        if (settings->flatten.wanted && driver->state->status == MINIMUM_CONVERGED &&
            !leave_saddle(driver, settings, round < settings->flatten.max_rounds, n_imaginary,
                          error))
            return false;
    }
    return driver_review(driver, settings->flatten.wanted, error);
}

bool stage_opt(const Task *task, const double *x, const OptOptions *settings, Frames *result,
               Error *error) {
    g_autoptr(Minimum) state = minimum_new(task->level->potential->n_atoms, x);
    g_autoptr(Frames) frames = settings->dump ? frames_new(task->level->potential, x) : NULL;
    Driver driver = {.task = task,
                     .settings = &settings->search,
                     .state = state,
                     .restraints = settings->restraints,
                     .frames = frames,
                     .print_every = settings->print_every};
    size_t n_imaginary = 0;
    describe_plan(task, &settings->search);
    if (!minimise(&driver, settings, &n_imaginary, error) || !driver_report(&driver, error))
        return false;
    if (settings->restraints && settings->restraints->len)
        describe_restraints(&driver);
    if (n_imaginary && state->status == MINIMUM_CONVERGED) {
        json_object_set_new(task->summary, "status", json_string("not_converged"));
        log_warning(task->log, "%zu imaginary modes are left after %d rounds of flattening",
                    n_imaginary, settings->flatten.max_rounds);
    }
    warn_of_reactions(task, x, state->x);
    log_line(task->log, LOG_MILESTONE, "Result: %s after %d cycles, energy %.9f hartree",
             json_get_string(task->summary, "status"), state->n_cycles, driver_energy(&driver));
    frames_add(result, state->x, driver_energy(&driver));
    return true;
}
