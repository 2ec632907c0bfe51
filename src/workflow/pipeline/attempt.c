#include "workflow/pipeline/attempt.h"

#include "base/file.h"
#include "math/vector.h"
#include "workflow/pipeline/environment.h"

/* States that differ by less (hartree) need no second test of their basin. */
#define SAME_ENERGY (0.1 / KCAL_PER_HARTREE)

enum { MOST_VERIFICATIONS = 4 };

/* Where a search starts. */
typedef struct {
    const TsoptOptions *options;
    double *x, *mode; /* the second may be NULL */
} Guess;

static void guess_clear(Guess *guess) {
    g_free(guess->x);
    g_free(guess->mode);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Guess, guess_clear)

void attempt_clear(Attempt *attempt) {
    stage_record_clear(&attempt->ts);
    stage_record_clear(&attempt->irc);
    stage_record_clear(&attempt->ends[0]);
    stage_record_clear(&attempt->ends[1]);
    g_clear_pointer(&attempt->irc_directory, g_free);
    attempt->has_ends = attempt->joins = false;
}

static bool run_tsopt(const Pipeline *pipeline, const Task *task, const void *input,
                      StageRecord *record, Error *error) {
    const Guess *guess = input;
    g_autofree char *animations = task_path(task, "vib"); /* an earlier round's have other names */
    directory_remove(animations);
    g_auto(TsoptResult) result = {0};
    if (!stage_tsopt(task, guess->x, guess->mode, guess->options, &result, error))
        return false;
    record->status = result.status;
    record->imaginary = result.imaginary ? g_array_ref(result.imaginary) : NULL;
    frames_add(record->frames, result.search.x, result.search.energy);
    if (result.mode) {
        g_autofree double *moved = vector_copy(task_dimension(task), result.mode);
        vector_add(task_dimension(task), moved, 1, result.search.x);
        frames_add(record->frames, moved, NAN);
    }
    return pipeline->observer->tsopt(task, guess->options, &result, error);
}

static bool run_irc(const Pipeline *pipeline, const Task *task, const void *x, StageRecord *record,
                    Error *error) {
    g_auto(IrcResult) result = {0};
    if (!stage_irc(task, x, &pipeline->options->irc, &result, error))
        return false;
    frames_append(record->frames, result.path, 0, frames_count(result.path) - 1);
    for (int side = 0; side < 2; side++) {
        record->branches[side].converged = result.branches[side].converged;
        record->branches[side].n_frames = result.branches[side].n_frames;
    }
    return pipeline->observer->irc(task, &pipeline->options->irc, &result, error);
}

static bool run_opt(const Pipeline *pipeline, const Task *task, const void *x, StageRecord *record,
                    Error *error) {
    g_auto(OptResult) result = {0};
    if (!stage_opt(task, x, &pipeline->options->ends, &result, error))
        return false;
    record->status = result.status;
    frames_add(record->frames, result.search.x, result.search.energy);
    return pipeline->observer->opt(task, &pipeline->options->ends, &result, error);
}

static void place_part(Stage *stage, const Pipeline *pipeline, const Attempt *attempt,
                       const char *part, const char *base) {
    stage_place(stage, pipeline, base, "%s/%s%s", attempt->step->tag, attempt->folder, part);
}

/* How badly the two minima fit the path's ends, this way round: by bonds, and then by distance. */
static double misfit(const Task *task, const Attempt *attempt, bool backwards, guint *n_bonds) {
    double distance = 0;
    *n_bonds = 0;
    for (int end = 0; end < 2; end++) {
        g_autofree double *wanted = frames_geometry(attempt->path, -end);
        g_autofree double *found = frames_geometry(attempt->ends[end != backwards].frames, 0);
        g_autoptr(GArray) changes = task_bond_changes(task, wanted, found);
        *n_bonds += changes->len;
        distance += core_distance(task_potential(task), wanted, found);
    }
    return *n_bonds + distance / (1 + distance);
}

static void assign_ends(const Task *task, Attempt *attempt) {
    guint n_bonds[2] = {0, 0};
    attempt->backwards =
        attempt->step->segment
            ? misfit(task, attempt, true, &n_bonds[1]) < misfit(task, attempt, false, &n_bonds[0])
            : frames_energy(attempt->ends[1].frames, 0) > frames_energy(attempt->ends[0].frames, 0);
    attempt->joins = n_bonds[attempt->backwards] == 0;
    attempt->has_ends = true;
    StageRecord reactant = attempt->ends[attempt->backwards];
    attempt->ends[1] = attempt->ends[!attempt->backwards];
    attempt->ends[0] = reactant;
}

static bool minimise_ends(Pipeline *pipeline, Attempt *attempt, Error *error) {
    g_autofree double *first = frames_geometry(attempt->irc.frames, 0);
    g_autofree double *last = frames_geometry(attempt->irc.frames, -1);
    g_auto(Stage) forward = {STAGE_MINIMUM, run_opt, first, .start = first};
    g_auto(Stage) backward = {STAGE_MINIMUM, run_opt, last, .start = last};
    place_part(&forward, pipeline, attempt, "forward_end", NULL);
    place_part(&backward, pipeline, attempt, "backward_end", NULL);
    if (!pipeline_run_stages(pipeline, 2, (Stage[]){forward, backward}, attempt->ends, error))
        return false;
    assign_ends(&pipeline->task, attempt);
    return true;
}

static bool repeats_earlier(const Task *task, const Attempt *attempt, const double *ts) {
    const Attempt *earlier = attempt->earlier;
    if (!earlier || !earlier->has_ends)
        return false;
    g_autofree double *known = frames_geometry(earlier->ts.frames, 0);
    return fabs(frames_energy(earlier->ts.frames, 0) - frames_energy(attempt->ts.frames, 0)) <
               SAME_ENERGY &&
           core_distance(task_potential(task), known, ts) < SAME_MINIMUM;
}

static bool search_and_follow(Pipeline *pipeline, Attempt *attempt, const Guess *guess,
                              Error *error) {
    g_auto(Stage) search = {STAGE_TS, run_tsopt, guess, .start = guess->x};
    place_part(&search, pipeline, attempt, "ts", pipeline->options->ts_directory);
    attempt_clear(attempt);
    if (!pipeline_run_stages(pipeline, 1, &search, &attempt->ts, error))
        return false;
    g_autofree double *ts = frames_geometry(attempt->ts.frames, 0);
    if (attempt->ts.status != SEARCH_CONVERGED || repeats_earlier(&pipeline->task, attempt, ts))
        return true;
    g_auto(Stage) irc = {STAGE_IRC, run_irc, ts, .start = ts};
    place_part(&irc, pipeline, attempt, "irc", NULL);
    attempt->irc_directory = g_strdup(irc.directory);
    return pipeline_run_stages(pipeline, 1, &irc, &attempt->irc, error) &&
           minimise_ends(pipeline, attempt, error);
}

Frames *attempt_states(const Task *task, const Attempt *attempt) {
    Frames *states = frames_new(task_potential(task), attempt->path->base);
    frames_append(states, attempt->ends[0].frames, 0, 0);
    frames_append(states, attempt->ts.frames, 0, 0);
    frames_append(states, attempt->ends[1].frames, 0, 0);
    return states;
}

/* From the frames of a transition state, and of the same moved along its mode. */
static void set_guess(Guess *guess, const Task *task, const Frames *frames, int ts, int moved) {
    guess_clear(guess);
    guess->x = frames_geometry(frames, ts);
    guess->mode = frames_geometry(frames, moved);
    vector_add(task_dimension(task), guess->mode, -1, guess->x);
}

/* Settles the environment from those states, and moves the guess along if the transition state
 * does.
 */
static bool settle(Pipeline *pipeline, Attempt *attempt, const Frames *states, Guess *guess,
                   StageRecord *record, Error *error) {
    BasinOptions options = {&attempt->options.search,
                            &pipeline->options->ends.search,
                            states,
                            attempt->has_ends,
                            guess->mode,
                            .tests_product = !attempt->step->segment};
    if (!pipeline_run_basin(pipeline, attempt->step, attempt->folder, &options, record, error))
        return false;
    BasinOutcome *sum = &attempt->basin;
    *sum = (BasinOutcome){record->basin.status, sum->moved || record->basin.moved,
                          sum->n_searches + record->basin.n_searches, record->basin.shift};
    if (record->basin.moved)
        set_guess(guess, &pipeline->task, record->frames, STATE_TS, BASIN_MOVED_TS);
    return true;
}

/* Are they the states for which the barrier has been seen to hold? */
static bool were_tested(const Frames *states, const StageRecord *basin, bool with_product) {
    bool same = basin->basin.status == BASIN_HOLDS;
    for (int state = 0; same && state < N_STATES - !with_product; state++)
        same =
            fabs(frames_energy(states, state) - frames_energy(basin->frames, state)) < SAME_ENERGY;
    return same;
}

/* Hessians are dear, so where a path shows the reaction, the environment settles before the first.
 * What counts is the test on the states that the IRC then reaches. */
static bool run_with_environment(Pipeline *pipeline, Attempt *attempt, Guess *guess, Error *error) {
    const Task *task = &pipeline->task;
    g_auto(StageRecord) basin = {0};
    g_autoptr(Frames) along_path = path_states(task_potential(task), attempt->path);
    if (attempt->step->segment && !settle(pipeline, attempt, along_path, guess, &basin, error))
        return false;
    for (int round = 0; round < MOST_VERIFICATIONS; round++) {
        if (!search_and_follow(pipeline, attempt, guess, error))
            return false;
        attempt->basin_tested = attempt->joins;
        if (!attempt->joins)
            return true;
        g_autoptr(Frames) states = attempt_states(task, attempt);
        if (were_tested(states, &basin, !attempt->step->segment))
            return true;
        set_guess(guess, task, attempt->ts.frames, 0, 1);
        if (!settle(pipeline, attempt, states, guess, &basin, error))
            return false;
        if (!basin.basin.moved)
            return true;
    }
    attempt->basin.status = BASIN_UNSETTLED;
    return true;
}

bool attempt_run(Pipeline *pipeline, Attempt *attempt, Error *error) {
    const Potential *potential = task_potential(&pipeline->task);
    int top = path_peak(attempt->path);
    bool guided = attempt->step->segment && attempt->along_tangent;
    g_auto(Guess) guess = {&attempt->options, frames_geometry(attempt->path, top),
                           guided ? mep_tangent(potential, attempt->path, top) : NULL};
    return has_movable_environment(potential) && attempt->options.verify
               ? run_with_environment(pipeline, attempt, &guess, error)
               : search_and_follow(pipeline, attempt, &guess, error);
}
