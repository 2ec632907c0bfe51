#include "workflow/pipeline/pipeline.h"

#include "io/structure_file.h"
#include "workflow/dry_site.h"
#include "workflow/pipeline/checks.h"
#include "workflow/pipeline/electrons.h"
#include "workflow/pipeline/energies.h"
#include "workflow/pipeline/environment.h"
#include "workflow/pipeline/known_reaction.h"
#include "workflow/pipeline/reaction_path.h"
#include "workflow/pipeline/refinement.h"
#include "workflow/pipeline/stage.h"
#include "workflow/pipeline/transition_state.h"
#include "workflow/pipeline/verdict.h"

void pipeline_options_clear(PipelineOptions *options) {
    scan_options_clear(&options->scan);
    tsopt_options_clear(&options->tsopt);
    opt_options_clear(&options->ends);
    freq_options_clear(&options->freq);
}

static bool has_barrier(const Frames *path) {
    return frames_top(path) > 0 && frames_top(path) < frames_count(path) - 1;
}

/* Without a search, the path's ends and its highest image stand for the three states. Where a
 * search finds none, those may still show that leaking electrons are the cause. */
static bool work_out_step(Pipeline *pipeline, ReactionStep *step, const Frames *path,
                          Error *error) {
    const Potential *potential = task_potential(&pipeline->task);
    g_autoptr(Frames) along_path = path_states(potential, path);
    if (!pipeline->options->with_ts)
        step->states = g_steal_pointer(&along_path);
    bool ok = pipeline->options->with_ts
                  ? pipeline_refine_step(pipeline, step, path, error)
                  : !has_movable_environment(potential) || !has_barrier(path) ||
                        pipeline_settle_path(pipeline, step, error);
    return ok &&
           pipeline_check_electrons(pipeline, step, step->states ? step->states : along_path,
                                    error) &&
           (!step->states || pipeline_find_energies(pipeline, step, error));
}

/* For a path, or a part of one, that is not worked out as a step. */
static bool check_electrons_along(Pipeline *pipeline, const Frames *path, Error *error) {
    g_autoptr(Frames) states = path_states(task_potential(&pipeline->task), path);
    return pipeline_check_electrons(pipeline, NULL, states, error);
}

static bool work_out_segments(Pipeline *pipeline, Error *error) {
    const PipelineOptions *options = pipeline->options;
    const SegmentsResult *path = &pipeline->result->path;
    bool wanted = options->with_ts || options->with_thermo || options->with_dft;
    bool as_steps = wanted || has_movable_environment(task_potential(&pipeline->task));
    bool any_reacts = false;
    for (guint i = 0; i < path->segments->len; i++) {
        const Segment *segment = &g_array_index(path->segments, Segment, i);
        const Frames *frames = segment->mep.frames;
        if (!segment_reacts(segment))
            continue;
        any_reacts = true;
        if (!options->with_ts && !has_barrier(frames))
            pipeline_check(pipeline, NULL, CHECK_BARRIER, false,
                           "the highest image of seg_%02u is one of its ends, so it has no barrier",
                           i + 1);
        if (!(as_steps
                  ? work_out_step(pipeline,
                                  pipeline_result_add_step(pipeline->result, (int)i + 1, segment),
                                  frames, error)
                  : check_electrons_along(pipeline, frames, error)))
            return false;
    }
    if (any_reacts)
        return true;
    if (wanted || !has_barrier(path->whole))
        pipeline_check(pipeline, NULL, CHECK_REACTION, false, "no bond changes along the path, %s",
                       wanted ? "so there is no step to refine" : "and it has no barrier");
    return check_electrons_along(pipeline, path->whole, error);
}

static bool work_out_path(Pipeline *pipeline, const GPtrArray *given, Error *error) {
    return (pipeline->options->known ? pipeline_follow_known_reaction(pipeline, error)
                                     : pipeline_find_path(pipeline, given, error)) &&
           (!pipeline->result->path.whole || work_out_segments(pipeline, error));
}

static bool work_out_guess(Pipeline *pipeline, Error *error) {
    g_autoptr(Frames) guess = frames_new(task_potential(&pipeline->task), pipeline->x);
    frames_add(guess, pipeline->x, 0);
    return work_out_step(pipeline, pipeline_result_add_step(pipeline->result, 1, NULL), guess,
                         error);
}

static bool write_region(const Pipeline *pipeline, Error *error) {
    const System *system = task_system(&pipeline->task);
    Structure whole = system_at(system, pipeline->x);
    g_autoptr(Structure) region = structure_subset(&whole, system->in_qm);
    g_autofree char *path = task_path(&pipeline->task, "ml_region.pdb");
    return !structure_has_names(region) || structure_write(path, region, error);
}

static void check_site(Pipeline *pipeline) {
    const System *system = task_system(&pipeline->task);
    g_autofree char *remedy = dry_site_remedy(system, pipeline->x);
    if (remedy && dry_site_spoils_barrier(system))
        pipeline_check(pipeline, NULL, CHECK_SITE, false, DRY_SITE_FINDING "; %s", remedy);
    else if (remedy)
        log_warning(pipeline->task.log, DRY_SITE_FINDING "; %s", remedy);
}

static bool run_stages(Pipeline *pipeline, const GPtrArray *given, Error *error) {
    if (!pipeline->options->known)
        check_site(pipeline);
    bool ok = write_region(pipeline, error) &&
              (pipeline->options->mode == MODE_TS_GUESS ? work_out_guess(pipeline, error)
                                                        : work_out_path(pipeline, given, error)) &&
              (!pipeline->trainer || pipeline_carry_to_upper_level(pipeline, error));
    if (!ok && error->kind == ERROR_INTERRUPTED)
        return false;
    if (!ok)
        pipeline_check(pipeline, NULL, CHECK_RUN, false, "%s", error->message);
    pipeline_judge(pipeline, ok);
    return ok;
}

bool pipeline_start_refinement(Pipeline *pipeline, Trainer **trainer, Error *error) {
    const RefineOptions *options = &pipeline->options->refine;
    return !options->level.kind || (pipeline->trainer = *trainer =
                                        trainer_new(&pipeline->task, options, pipeline->x, error));
}

bool pipeline_run(Pipeline *pipeline, const GPtrArray *given, Error *error) {
    const Calculator *calculator = pipeline->task.calculator;
    if (!pipeline->options->with_dft)
        return run_stages(pipeline, given, error);
    /* Before the long searches, for PySCF may refuse the functional or the basis. */
    g_autoptr(Model) model = model_at_level(calculator->model, &pipeline->options->dft);
    g_autoptr(Calculator) dft = calculator_new(model, calculator->oniom.movable, pipeline->x, false,
                                               pipeline->task.log, error);
    pipeline->dft = dft;
    bool ok = dft && run_stages(pipeline, given, error);
    pipeline->dft = NULL;
    return ok;
}
