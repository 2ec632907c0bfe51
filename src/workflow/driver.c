#include "workflow/driver.h"

#include "math/vector.h"
#include "qmmm/restraints.h"

double walk_energy(const Walk *walk) {
    const Minimum *state = walk->state;
    return state->energy - (walk->restraints ? restraints_energy(walk->restraints, state->x) : 0);
}

const char *walk_status(const Walk *walk) {
    if (walk->state->status == MINIMUM_CONVERGED)
        return "converged";
    return walk->state->status == MINIMUM_STALLED ? "stalled" : "not_converged";
}

static char mark(double value, double limit) {
    return value <= limit ? '*' : ' ';
}

static void print_cycle(const Walk *walk) {
    const Minimum *state = walk->state;
    const Measures *m = &state->measures;
    const Measures *limits = &walk->settings->preset->limits;
    const Log *log = walk->task->log;
    if (!walk->print_every || (state->n_cycles > 1 && state->n_cycles % walk->print_every &&
                               state->status == MINIMUM_RUNNING))
        return;
    if (state->n_cycles == 1)
        log_line(log, LOG_PROGRESS,
                 "Largest and RMS values, in hartree and bohr; * marks a limit that is met.");
    log_line(log, LOG_PROGRESS,
             "cycle %3d  E %.8f  force %.1e%c rms %.1e%c  step %.1e%c rms %.1e%c", state->n_cycles,
             walk_energy(walk), m->max_force, mark(m->max_force, limits->max_force), m->rms_force,
             mark(m->rms_force, limits->rms_force), m->max_step,
             mark(m->max_step, limits->max_step), m->rms_step, mark(m->rms_step, limits->rms_step));
    log_line(log, LOG_DETAIL, "           trust %.1e, forecast %.1e, %d microiterations so far",
             state->trust, state->forecast, state->n_micro_steps);
    if (walk->saddle)
        log_line(log, LOG_DETAIL, "           curvature %.2e along the mode",
                 walk->saddle->curvature);
}

static void archive_walk(Archive *archive, void *context) {
    Walk *walk = context;
    const Potential *potential = walk->task->level->potential;
    if (walk->saddle)
        saddle_archive(archive, potential, walk->saddle);
    else
        minimum_archive(archive, potential, walk->state);
    if (walk->frames)
        frames_archive(archive, walk->frames);
}

/* One run may search from one geometry in several ways. */
static Checkpoint *checkpoint_of(Walk *walk) {
    const MinimumSettings *settings = walk->settings;
    Checkpoint *checkpoint = task_checkpoint(walk->task, walk->saddle ? "saddle" : "minimum",
                                             walk->state->next, archive_walk, walk);
    g_autofree char *way = g_strdup_printf(
        "%d %s %d %g %d", walk->saddle ? (int)walk->saddle_settings->method : (int)settings->method,
        settings->preset->name, settings->max_cycles, settings->trust_max, walk->frames != NULL);
    checkpoint_depend(checkpoint, way, strlen(way));
    if (walk->saddle)
        checkpoint_depend(checkpoint, walk->saddle->mode,
                          task_dimension(walk->task) * sizeof(double));
    return checkpoint;
}

static bool cycle(Walk *walk, Potential *potential, Error *error) {
    if (!(walk->saddle ? saddle_cycle(walk->saddle, potential, walk->saddle_settings, error)
                       : minimum_cycle(walk->state, potential, walk->settings, error)))
        return false;
    print_cycle(walk);
    if (walk->frames)
        frames_add(walk->frames, walk->state->x, walk_energy(walk));
    return true;
}

/* mlmm-toolkit keeps the microiterations in the second; here both have one frame for each cycle. */
static bool write_trajectories(const Walk *walk, Error *error) {
    return !walk->frames ||
           (task_write_frames(walk->task, "optimization", walk->frames, error) &&
            task_write_frames(walk->task, "optimization_all", walk->frames, error));
}

bool walk_run(Walk *walk, Error *error) {
    Potential *potential = walk->task->level->potential;
    Minimum *state = walk->state;
    g_autoptr(Potential) biased = walk->restraints && walk->restraints->len
                                      ? restrained_new(potential, walk->restraints)
                                      : NULL;
    g_autoptr(Checkpoint) checkpoint = checkpoint_of(walk);
    if (!checkpoint_load(checkpoint, NULL, error))
        return false;
    walk->was_finished = state->status != MINIMUM_RUNNING;
    bool ok = true;
    while (ok && state->status == MINIMUM_RUNNING)
        ok = cycle(walk, biased ? biased : potential, error) &&
             checkpoint_save(checkpoint, state->status != MINIMUM_RUNNING, error);
    if (!ok && state->n_cycles) {
        Error second; /* the first failure is the one to report */
        task_write_last_good(walk->task, state->x, walk_energy(walk));
        write_trajectories(walk, &second);
    }
    return ok;
}

bool walk_review(const Walk *walk, bool strayed, Error *error) {
    if (strayed || walk->was_finished)
        return task_review_at(walk->task, walk->state->x, error);
    level_review(walk->task->level, walk->task->log, walk->task->summary);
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

bool walk_report(const Walk *walk, Error *error) {
    const Task *task = walk->task;
    const Minimum *state = walk->state;
    const MinimumSettings *settings = walk->settings;
    const Measures *m = &state->measures;
    json_object_update_new(
        task->summary,
        json_pack("{s:s, s:f, s:i, s:i, s:s, s:i, s:f, s:f, s:f, s:f, s:o}", "status",
                  walk_status(walk), "energy_hartree", walk_energy(walk), "n_opt_cycles",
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
                    state->n_cycles, walk->saddle ? "saddle" : "minimum");
    if (!task_write_geometry(task, "final_geometry", state->x, walk_energy(walk), error))
        return false;
    log_line(task->log, LOG_MILESTONE, "Geometry: %s/final_geometry.xyz%s", task->place.directory,
             task->place.with_pdb ? " and .pdb" : "");
    return write_trajectories(walk, error);
}

bool walk_relax(const Task *task, const MinimumSettings *settings, double *x, double *energy,
                bool *converged, Error *error) {
    g_autoptr(Minimum) state = minimum_new(task->level->potential->n_atoms, x);
    if (!walk_run(&(Walk){.task = task, .settings = settings, .state = state}, error))
        return false;
    vector_assign(task_dimension(task), x, state->x);
    *energy = state->energy;
    *converged = state->status == MINIMUM_CONVERGED;
    return true;
}
