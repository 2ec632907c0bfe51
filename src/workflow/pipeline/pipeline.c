#include "workflow/pipeline/pipeline.h"

#include "io/structure_file.h"
#include "workflow/pipeline/energies.h"
#include "workflow/pipeline/reaction_path.h"
#include "workflow/pipeline/stage.h"
#include "workflow/pipeline/transition_state.h"
#include "workflow/pipeline/verdict.h"

void pipeline_options_clear(PipelineOptions *options) {
    scan_options_clear(&options->scan);
    tsopt_options_clear(&options->tsopt);
    opt_options_clear(&options->ends);
    freq_options_clear(&options->freq);
}

/* Without a search, the path's ends and its highest image stand for the three states. */
static bool work_out_step(Pipeline *pipeline, ReactionStep *step, const Frames *path,
                          Error *error) {
    if (!pipeline->options->with_ts) {
        int picks[N_STATES] = {0, frames_top(path), frames_count(path) - 1};
        step->states = frames_new(task_potential(&pipeline->task), path->base);
        for (int state = 0; state < N_STATES; state++)
            frames_append(step->states, path, picks[state], picks[state]);
    } else if (!pipeline_refine_step(pipeline, step, path, error)) {
        return false;
    }
    return !step->states || pipeline_find_energies(pipeline, step, error);
}

static bool work_out_segments(Pipeline *pipeline, Error *error) {
    const PipelineOptions *options = pipeline->options;
    const GArray *segments = pipeline->result->path.segments;
    bool wanted = options->with_ts || options->with_thermo || options->with_dft;
    bool any_reacts = false;
    for (guint i = 0; i < segments->len; i++) {
        const Segment *segment = &g_array_index(segments, Segment, i);
        const Frames *frames = segment->mep.frames;
        g_autofree char *tag = g_strdup_printf("seg_%02u", i + 1);
        if (!segment_reacts(segment))
            continue;
        any_reacts = true;
        if (!options->with_ts &&
            (frames_top(frames) == 0 || frames_top(frames) == frames_count(frames) - 1))
            pipeline_check(pipeline, NULL, tag, false,
                           "its highest image is one of its ends, so it has no barrier");
        if (wanted && !work_out_step(
                          pipeline, pipeline_result_add_step(pipeline->result, (int)i + 1, segment),
                          frames, error))
            return false;
    }
    if (wanted && !any_reacts)
        pipeline_check(
            pipeline, NULL, "reaction", false,
            "no bond changes along the path, so there is no step "
            "to refine; for a change of shape, give its highest image alone with --tsopt");
    return true;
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

static bool run_stages(Pipeline *pipeline, const GPtrArray *given, Error *error) {
    bool ok = write_region(pipeline, error) && (pipeline->options->mode == MODE_TS_GUESS
                                                    ? work_out_guess(pipeline, error)
                                                    : pipeline_find_path(pipeline, given, error) &&
                                                          work_out_segments(pipeline, error));
    if (!ok && error->kind == ERROR_INTERRUPTED)
        return false;
    if (!ok)
        pipeline_check(pipeline, NULL, "run", false, "%s", error->message);
    pipeline_judge(pipeline, ok);
    return ok;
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
