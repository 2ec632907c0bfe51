#include "workflow/pipeline/attempt.h"

#include "math/vector.h"

void attempt_clear(Attempt *attempt) {
    stage_record_clear(&attempt->ts);
    stage_record_clear(&attempt->irc);
    stage_record_clear(&attempt->ends[0]);
    stage_record_clear(&attempt->ends[1]);
    g_free(attempt->irc_directory);
}

static bool run_tsopt(const Pipeline *pipeline, const Task *task, const void *input,
                      StageRecord *record, Error *error) {
    const Attempt *attempt = input;
    int top = frames_top(attempt->path);
    g_autofree double *guess = frames_geometry(attempt->path, top);
    bool guided = attempt->step->segment && attempt->along_tangent;
    g_autofree double *tangent =
        guided ? mep_tangent(task_potential(task), attempt->path, top) : NULL;
    g_auto(TsoptResult) result = {0};
    if (!stage_tsopt(task, guess, tangent, &attempt->options, &result, error))
        return false;
    record->status = result.status;
    record->imaginary = result.imaginary ? g_array_ref(result.imaginary) : NULL;
    frames_add(record->frames, result.search.x, result.search.energy);
    if (result.mode) {
        g_autofree double *moved = vector_copy(task_dimension(task), result.mode);
        vector_add(task_dimension(task), moved, 1, result.search.x);
        frames_add(record->frames, moved, NAN);
    }
    return pipeline->observer->tsopt(task, &attempt->options, &result, error);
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

bool attempt_run(Pipeline *pipeline, Attempt *attempt, Error *error) {
    g_autofree double *guess = frames_geometry(attempt->path, frames_top(attempt->path));
    g_auto(Stage) search = {STAGE_TS, run_tsopt, attempt, .start = guess};
    place_part(&search, pipeline, attempt, "ts", pipeline->options->ts_directory);
    if (!pipeline_run_stages(pipeline, 1, &search, &attempt->ts, error))
        return false;
    if (attempt->ts.status != SEARCH_CONVERGED)
        return true;
    g_autofree double *ts = frames_geometry(attempt->ts.frames, 0);
    g_auto(Stage) irc = {STAGE_IRC, run_irc, ts, .start = ts};
    place_part(&irc, pipeline, attempt, "irc", NULL);
    attempt->irc_directory = g_strdup(irc.directory);
    return pipeline_run_stages(pipeline, 1, &irc, &attempt->irc, error) &&
           minimise_ends(pipeline, attempt, error);
}
