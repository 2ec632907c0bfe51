#include "workflow/driver.h"

#include "math/vector.h"
#include "qmmm/restraints.h"

const char *const search_status_names[N_SEARCH_STATUSES] = {"not_converged", "converged", "stalled",
                                                            "unverified"};
const char *const coordinates_names[COORDINATES_TRIC + 1] = {[COORDINATES_REDUNDANT] = "redund",
                                                             [COORDINATES_CARTESIAN] = "cart",
                                                             [COORDINATES_DELOCALISED] = "dlc",
                                                             [COORDINATES_TRIC] = "tric"};

static double driver_energy(const Driver *driver) {
    const Minimum *state = driver->state;
    return state->energy -
           (driver->restraints ? restraints_energy(driver->restraints, state->x) : 0);
}

void driver_announce(const Driver *driver, const char *method) {
    const MinimumOptions *options = driver->options;
    bool micro = options->microiterations && task_system(driver->task)->topology;
    log_line(driver->task->log, LOG_MILESTONE,
             "Search: %s in %s coordinates%s, to %s in at most %d cycles", method,
             coordinates_names[options->coordinates], micro ? " with microiterations" : "",
             options->preset->name, options->max_cycles);
}

static char mark(double value, double limit) {
    return value <= limit ? '*' : ' ';
}

static void print_cycle(const Driver *driver) {
    const Minimum *state = driver->state;
    const Measures *m = &state->measures;
    const Measures *limits = &driver->options->preset->limits;
    const Log *log = driver->task->log;
    if (!driver->print_every || (state->n_cycles > 1 && state->n_cycles % driver->print_every &&
                                 state->status == MINIMUM_RUNNING))
        return;
    if (state->n_cycles == 1)
        log_line(log, LOG_PROGRESS,
                 "Largest and RMS values, in hartree and bohr; * marks a limit that is met.");
    log_line(log, LOG_PROGRESS,
             "cycle %3d  E %.8f  force %.1e%c rms %.1e%c  step %.1e%c rms %.1e%c", state->n_cycles,
             driver_energy(driver), m->max_force, mark(m->max_force, limits->max_force),
             m->rms_force, mark(m->rms_force, limits->rms_force), m->max_step,
             mark(m->max_step, limits->max_step), m->rms_step, mark(m->rms_step, limits->rms_step));
    log_line(log, LOG_DETAIL, "           trust %.1e, forecast %.1e, %d microiterations so far",
             state->trust, state->forecast, state->n_micro_steps);
    if (driver->ts)
        log_line(log, LOG_DETAIL, "           curvature %.2e along the mode",
                 driver->ts->curvature);
}

static void archive_search(Archive *archive, void *context) {
    Driver *driver = context;
    const Potential *potential = task_potential(driver->task);
    if (driver->ts)
        ts_search_archive(archive, potential, driver->ts);
    else
        minimum_archive(archive, potential, driver->state);
    if (driver->frames)
        frames_archive(archive, driver->frames);
}

static void salvage_search(void *context) {
    Driver *driver = context;
    minimum_forget(driver->state);
    if (driver->ts)
        driver->ts->probed_at = 0;
    if (driver->frames)
        g_array_set_size(driver->frames->values, 0);
}

/* One run may search from one geometry in several ways. */
static Checkpoint *checkpoint_of(Driver *driver) {
    const MinimumOptions *options = driver->options;
    Checkpoint *checkpoint = task_checkpoint(driver->task, driver->ts ? "saddle" : "minimum",
                                             driver->state->next, archive_search, driver);
    g_autofree char *way = g_strdup_printf(
        "%d %s %d %g %d", driver->ts ? (int)driver->ts_options->method : (int)options->method,
        options->preset->name, options->max_cycles, options->trust_max, driver->frames != NULL);
    checkpoint_salvage_with(checkpoint, salvage_search);
    checkpoint_depend(checkpoint, way, strlen(way));
    if (driver->ts)
        checkpoint_depend(checkpoint, driver->ts->mode,
                          task_dimension(driver->task) * sizeof(double));
    return checkpoint;
}

static bool cycle(Driver *driver, Potential *potential, Error *error) {
    if (!(driver->ts ? ts_search_cycle(driver->ts, potential, driver->ts_options, error)
                     : minimum_cycle(driver->state, potential, driver->options, error)))
        return false;
    print_cycle(driver);
    if (driver->frames)
        frames_add(driver->frames, driver->state->x, driver_energy(driver));
    return true;
}

static bool write_trajectory(const Driver *driver, Error *error) {
    return !driver->frames ||
           task_write_frames(driver->task, "optimization", driver->frames, error);
}

bool driver_run(Driver *driver, Error *error) {
    Potential *potential = task_potential(driver->task);
    Minimum *state = driver->state;
    g_autoptr(Potential) biased = driver->restraints && driver->restraints->len
                                      ? restrained_new(potential, driver->restraints)
                                      : NULL;
    g_autoptr(Checkpoint) checkpoint = checkpoint_of(driver);
    if (!checkpoint_load(checkpoint, NULL, error))
        return false;
    driver->was_finished = state->status != MINIMUM_RUNNING;
    bool ok = true;
    while (ok && state->status == MINIMUM_RUNNING)
        ok = cycle(driver, biased ? biased : potential, error) &&
             checkpoint_save(checkpoint, state->status != MINIMUM_RUNNING, error);
    if (!ok && state->n_cycles) {
        Error second; /* the first failure is the one to report */
        task_write_last_good(driver->task, state->x, driver_energy(driver));
        write_trajectory(driver, &second);
    }
    return ok;
}

bool driver_review(const Driver *driver, bool strayed, Error *error) {
    if (strayed || driver->was_finished)
        return task_review_at(driver->task, driver->state->x, error);
    task_review(driver->task);
    return true;
}

bool driver_finish(const Driver *driver, SearchResult *result, Error *error) {
    const Task *task = driver->task;
    const Minimum *state = driver->state;
    SearchStatus shortfall =
        state->status == MINIMUM_STALLED ? SEARCH_STALLED : SEARCH_NOT_CONVERGED;
    *result = (SearchResult){state->status == MINIMUM_CONVERGED ? SEARCH_CONVERGED : shortfall,
                             vector_copy(task_dimension(task), state->x),
                             driver_energy(driver),
                             state->n_cycles,
                             state->n_micro_steps,
                             state->measures,
                             minimum_is_on_plateau(state, driver->options)};
    if (result->status != SEARCH_CONVERGED)
        log_warning(task->log, "%s after %d cycles: the geometry is not a %s",
                    result->status == SEARCH_STALLED ? "stalled" : "not converged", state->n_cycles,
                    driver->ts ? "transition state" : "minimum");
    if (!task_write_geometry(task, "final_geometry", result->x, result->energy, error))
        return false;
    log_line(task->log, LOG_MILESTONE, "Geometry: %s/final_geometry.xyz%s", task->place.directory,
             task->place.with_pdb ? " and .pdb" : "");
    return write_trajectory(driver, error);
}

bool driver_minimise(const Task *task, const MinimumOptions *options, double *x, double *energy,
                     bool *converged, Error *error) {
    g_autoptr(Minimum) state = minimum_new(task_potential(task)->n_atoms, x);
    if (!driver_run(&(Driver){.task = task, .options = options, .state = state}, error))
        return false;
    vector_assign(task_dimension(task), x, state->x);
    *energy = state->energy;
    *converged = state->status == MINIMUM_CONVERGED;
    return true;
}
