#include "workflow/pipeline/environment.h"

#include "math/vector.h"
#include "workflow/pipeline/checks.h"

static bool run_basin(const Pipeline *pipeline, const Task *task, const void *options,
                      StageRecord *record, Error *error) {
    (void)pipeline;
    g_auto(BasinResult) result = {0};
    if (!stage_basin(task, options, &result, error))
        return false;
    record->basin = result.outcome;
    frames_append(record->frames, result.states, STATE_REACTANT, STATE_PRODUCT);
    g_autofree double *moved = frames_geometry(result.states, STATE_TS);
    vector_add(task_dimension(task), moved, 1, result.mode);
    frames_add(record->frames, moved, NAN);
    return true;
}

bool pipeline_run_basin(Pipeline *pipeline, const ReactionStep *step, const char *folder,
                        const BasinOptions *options, StageRecord *record, Error *error) {
    g_autofree double *start =
        frames_geometry(options->states, options->stationary ? STATE_REACTANT : STATE_TS);
    g_autofree char *work = task_path(&pipeline->task, "_work");
    g_auto(Stage) stage = {STAGE_BASIN, run_basin, options, .start = start};
    stage_place(&stage, pipeline, work, "%s/%sbasin", step->tag, folder);
    stage_record_clear(record);
    return pipeline_run_stages(pipeline, 1, &stage, record, error);
}

void pipeline_check_basin(Pipeline *pipeline, ReactionStep *step, BasinOutcome outcome) {
    double shift = outcome.shift * KCAL_PER_HARTREE;
    const char *history = outcome.moved ? "the environment rearranged, and has settled: " : "";
    step->basin_tested = true;
    step->basin = outcome;
    if (outcome.status == BASIN_UNTESTED)
        pipeline_check(pipeline, step, CHECK_BASIN, false,
                       "searches from the step's minima did not lead back to its transition state, "
                       "so the barrier may include a rearrangement of the environment");
    else if (outcome.status == BASIN_UNSETTLED)
        pipeline_check(pipeline, step, CHECK_BASIN, false,
                       "the environment still rearranges after %d searches, of which the last from "
                       "the reactant moved the barrier by %+.2f kcal/mol",
                       outcome.n_searches, shift);
    else if (outcome.shift > BARRIER_TOLERANCE)
        pipeline_check(pipeline, step, CHECK_BASIN, true,
                       "%sa new search from the reactant finds only a way that is %.2f kcal/mol "
                       "higher, and that leads back to no lower reactant",
                       history, shift);
    else
        pipeline_check(pipeline, step, CHECK_BASIN, true,
                       "%sa new search from the reactant gives the same barrier, to %.2f kcal/mol",
                       history, fabs(shift));
}

static double barrier_of(const Frames *states) {
    return frames_energy(states, STATE_TS) - frames_energy(states, STATE_REACTANT);
}

bool pipeline_settle_path(Pipeline *pipeline, ReactionStep *step, Error *error) {
    const Frames *path = step->segment->mep.frames;
    const Potential *potential = task_potential(&pipeline->task);
    g_autofree double *tangent = mep_tangent(potential, path, path_peak(path));
    BasinOptions options = {&pipeline->options->tsopt.search, &pipeline->options->ends.search,
                            step->states, .mode = tangent, .finds_product = true};
    g_auto(StageRecord) record = {0};
    if (!pipeline_run_basin(pipeline, step, "", &options, &record, error))
        return pipeline_tolerate(pipeline, step, CHECK_BASIN, error);
    record.basin.moved =
        record.basin.status == BASIN_HOLDS &&
        fabs(barrier_of(record.frames) - barrier_of(step->states)) > BARRIER_TOLERANCE;
    pipeline_check_basin(pipeline, step, record.basin);
    if (record.basin.moved) {
        g_array_set_size(step->states->values, 0);
        frames_append(step->states, record.frames, STATE_REACTANT, STATE_PRODUCT);
    }
    return true;
}
