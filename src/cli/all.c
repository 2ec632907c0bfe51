/* mlmm all */
#include "cli/calculation.h"
#include "cli/reruns/conformers.h"
#include "cli/reruns/regions.h"
#include "cli/settings/all_options.h"
#include "cli/settings/earlier_model.h"
#include "report/pipeline.h"
#include "report/stages.h"

static void begin_summary(Job *job, PipelineMode mode) {
    const Settings *settings = &job->settings;
    const char *path_mode = settings_bool(settings, "refine_path") ? "path-search" : "path-opt";
    json_t *config = json_object();
    for (OptionWalk walk = {.command = settings->command}; option_next(&walk);)
        if (settings_given(settings, walk.row->key))
            json_object_set_new(config, walk.row->key,
                                json_valid(json_object_get(settings->values, walk.row->key)));
    json_object_update_new(
        job->summary,
        json_pack("{s:n, s:n, s:n, s:s, s:i, s:[], s:[], s:[], s:[], s:o}", "verdict",
                  "rate_limiting_step", "overall_reaction_energy_kcal", "pipeline_mode",
                  mode == MODE_TS_GUESS ? "tsopt-only" : path_mode, "n_segments_reactive", 0,
                  "checks", "post_segments", "energy_diagrams", "timings", "config", config));
}

/* `pipeline` is a copy, for what it is lent here does not outlive this call. */
static bool calculate(Job *job, Pipeline pipeline, SystemOptions system,
                      const Preparation *preparation, Error *error) {
    g_auto(Calculation) calculation = {0};
    g_auto(AllOptions) options = {0};
    g_autoptr(GPtrArray) ends = endpoints_new();
    if (preparation->topology)
        system.topology = preparation->topology;
    if (preparation->has_charge)
        system.charge = preparation->charge;
    system.has_charge |= preparation->has_charge;
    if (!calculation_load_ends(&calculation, job, &system,
                               (const char *const *)preparation->inputs->pdata, ends, error) ||
        !calculation_start(&calculation, job, NULL, FORCES_ON_MOVABLE, error))
        return false;
    pipeline.task = calculation.task;
    pipeline.x = calculation.x;
    pipeline.options = &options.pipeline;
    pipeline.observer = &stage_reports;
    if (!all_options_read(&options, &job->settings, &pipeline, preparation, NULL, error) ||
        !conformers_check(job, &pipeline, error) || !regions_check(job, &pipeline, error))
        return false;
    if (job->dry_run)
        return refine_options_check(&options.pipeline.refine, &pipeline.task, pipeline.x, error);
    g_autoptr(Trainer) trainer = NULL;
    if (!pipeline_start_refinement(&pipeline, &trainer, error))
        return false;
    bool ok = pipeline_run(&pipeline, ends, error) && conformers_run(job, &pipeline, error) &&
              regions_run(job, &pipeline, error);
    Error second; /* the first failure is the one to report */
    if (job->share.n_tasks) {
        job->status = "share_done";
        return ok;
    }
    if (!ok && error->hint[0])
        pipeline.result->hint = error->hint;
    job->hint = ok ? pipeline.result->hint : NULL;
    job->status = pipeline_status_names[pipeline.result->status];
    return pipeline.result->judged &&
           report_pipeline(&pipeline, job->summary, job->text, ok ? error : &second) && ok &&
           earlier_model_save(&job->settings, &pipeline, error);
}

bool run_all(Job *job, Error *error) {
    g_auto(PipelineResult) result = pipeline_result_new();
    g_auto(Preparation) preparation = {0};
    PreparationOptions options = preparation_options_read(&job->settings);
    CheckpointStore checkpoints = {.directory = job->checkpoints};
    Pipeline pipeline = {{.log = &job->log,
                          .checkpoints = job->checkpoints ? &checkpoints : NULL,
                          .place.directory = job->out_dir},
                         job->dry_run,
                         .result = &result};
    PipelineMode mode = MODE_PATH;
    if (!pipeline_mode_read(&job->settings, &mode, error))
        return false;
    begin_summary(job, mode);
    bool ok =
        pipeline_prepare(&pipeline, &options, &preparation, error) &&
        (!preparation.inputs->len || calculate(job, pipeline, options.system, &preparation, error));
    report_progress(&result, job->summary);
    return ok;
}
