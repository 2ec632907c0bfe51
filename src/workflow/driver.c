#include "workflow/driver.h"

#include "math/vector.h"
#include "qmmm/restraints.h"

double driver_energy(const Driver *driver) {
    const Minimum *state = driver->state;
    return state->energy -
           (driver->restraints ? restraints_energy(driver->restraints, state->x) : 0);
}

const char *driver_status(const Driver *driver) {
    if (driver->state->status == MINIMUM_CONVERGED)
        return "converged";
    return driver->state->status == MINIMUM_STALLED ? "stalled" : "not_converged";
}

static char mark(double value, double limit) {
    return value <= limit ? '*' : ' ';
}

static void print_cycle(const Driver *driver) {
    const Minimum *state = driver->state;
    const Measures *m = &state->measures;
    const Measures *limits = &driver->settings->preset->limits;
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
    if (driver->saddle)
        log_line(log, LOG_DETAIL, "           curvature %.2e along the mode",
                 driver->saddle->curvature);
}

static void archive_walk(Archive *archive, void *context) {
    Driver *driver = context;
    const Potential *potential = driver->task->level->potential;
    if (driver->saddle)
        ts_search_archive(archive, potential, driver->saddle);
    else
        minimum_archive(archive, potential, driver->state);
    if (driver->frames)
        frames_archive(archive, driver->frames);
}

/* One run may search from one geometry in several ways. */
static Checkpoint *checkpoint_of(Driver *driver) {
    const MinimumOptions *settings = driver->settings;
    Checkpoint *checkpoint = task_checkpoint(driver->task, driver->saddle ? "saddle" : "minimum",
                                             driver->state->next, archive_walk, driver);
    g_autofree char *way = g_strdup_printf(
        "%d %s %d %g %d",
        driver->saddle ? (int)driver->saddle_settings->method : (int)settings->method,
        settings->preset->name, settings->max_cycles, settings->trust_max, driver->frames != NULL);
    checkpoint_depend(checkpoint, way, strlen(way));
    if (driver->saddle)
        checkpoint_depend(checkpoint, driver->saddle->mode,
                          task_dimension(driver->task) * sizeof(double));
    return checkpoint;
}

static bool cycle(Driver *driver, Potential *potential, Error *error) {
    if (!(driver->saddle
              ? ts_search_cycle(driver->saddle, potential, driver->saddle_settings, error)
              : minimum_cycle(driver->state, potential, driver->settings, error)))
        return false;
    print_cycle(driver);
    if (driver->frames)
        frames_add(driver->frames, driver->state->x, driver_energy(driver));
    return true;
}

/* mlmm-toolkit keeps the microiterations in the second; here both have one frame for each cycle. */
static bool write_trajectories(const Driver *driver, Error *error) {
    return !driver->frames ||
           (task_write_frames(driver->task, "optimization", driver->frames, error) &&
            task_write_frames(driver->task, "optimization_all", driver->frames, error));
}

bool driver_run(Driver *driver, Error *error) {
    Potential *potential = driver->task->level->potential;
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
        write_trajectories(driver, &second);
    }
    return ok;
}

bool driver_review(const Driver *driver, bool strayed, Error *error) {
    if (strayed || driver->was_finished)
        return task_review_at(driver->task, driver->state->x, error);
    calculator_review(driver->task->level, driver->task->log, driver->task->summary);
    return true;
}

static json_t *describe_limits(const Preset *preset) {
    const Measures *limits = &preset->limits;
    if (limits->max_force == 0)
        return json_null();
    return json_pack("{s:f, s:f, s:f, s:f}", "max_force_thresh", limits->max_force,
                     "rms_force_thresh", limits->rms_force, "max_step_thresh", limits->max_step,
                     "rms_step_thresh", limits->rms_step);
}

bool driver_report(const Driver *driver, Error *error) {
    const Task *task = driver->task;
    const Minimum *state = driver->state;
    const MinimumOptions *settings = driver->settings;
    const Measures *m = &state->measures;
    json_object_update_new(
        task->summary,
        json_pack("{s:s, s:f, s:i, s:i, s:s, s:i, s:f, s:f, s:f, s:f, s:o}", "status",
                  driver_status(driver), "energy_hartree", driver_energy(driver), "n_opt_cycles",
                  state->n_cycles, "n_microiterations", state->n_micro_steps, "thresh",
                  settings->preset->name, "max_cycles", settings->max_cycles, "final_max_force",
                  m->max_force, "final_rms_force", m->rms_force, "final_max_step", m->max_step,
                  "final_rms_step", m->rms_step, "convergence_thresholds",
                  describe_limits(settings->preset)));
    if (state->status == MINIMUM_STALLED)
        json_object_set_new(
            task->summary, "stop_reason",
            json_sprintf("the energy changed by less than %g hartree over %d cycles",
                         settings->plateau_range, settings->plateau_window));
    if (state->status != MINIMUM_CONVERGED)
        log_warning(task->log, "not converged after %d cycles: the geometry is not a %s",
                    state->n_cycles, driver->saddle ? "transition state" : "minimum");
    if (!task_write_geometry(task, "final_geometry", state->x, driver_energy(driver), error))
        return false;
    log_line(task->log, LOG_MILESTONE, "Geometry: %s/final_geometry.xyz%s", task->place.directory,
             task->place.with_pdb ? " and .pdb" : "");
    return write_trajectories(driver, error);
}

bool driver_minimise(const Task *task, const MinimumOptions *settings, double *x, double *energy,
                     bool *converged, Error *error) {
    g_autoptr(Minimum) state = minimum_new(task->level->potential->n_atoms, x);
    if (!driver_run(&(Driver){.task = task, .settings = settings, .state = state}, error))
        return false;
    vector_assign(task_dimension(task), x, state->x);
    *energy = state->energy;
    *converged = state->status == MINIMUM_CONVERGED;
    return true;
}
