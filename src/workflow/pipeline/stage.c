#include "workflow/pipeline/stage.h"

#include "base/system.h"

#include <math.h>
#include <string.h>

/* With more movable atoms, two Hessians at once would take over 2 GB. */
enum { MOST_ATOMS_TWICE = 2000 };

void outcome_clear(Outcome *outcome) {
    json_decref(outcome->summary);
    frames_free(outcome->frames);
    *outcome = (Outcome){0};
}

static void archive_outcome(Archive *archive, void *context) {
    Outcome *outcome = context;
    archive_json(archive, outcome->summary);
    if (outcome->frames)
        frames_archive(archive, outcome->frames);
}

static bool run_step(const Pipeline *pipeline, const Step *step, Outcome *outcome, Error *error) {
    const Calculator *level = pipeline->task.level;
    Task task = pipeline->task;
    Log log = {pipeline->job->log.verbosity, json_array(), step->name};
    json_object_set_new(outcome->summary, "warnings", log.warnings);
    task.log = &log;
    task.summary = outcome->summary;
    task.place.directory = step->directory ? step->directory : pipeline->job->out_dir;
    double started = system_seconds();
    int gradients_before = level ? level->tally.n_gradients : 0;
    bool ok = (pipeline->job->dry_run || directory_create(task.place.directory, error)) &&
              step->run(pipeline, &task, step->input, outcome->frames, error);
    json_object_update_new(
        outcome->summary,
        json_pack("{s:f, s:i}", "elapsed_seconds", round(100 * (system_seconds() - started)) / 100,
                  "n_gradient_calls", level ? level->tally.n_gradients - gradients_before : 0));
    if (!ok || !level || !step->directory)
        return ok;
    g_autofree char *path = task_path(&task, "result.json");
    return json_write(path, outcome->summary, error);
}

static void account(Pipeline *pipeline, const Step *step, const Outcome *outcome, bool restored) {
    Job *job = pipeline->job;
    const json_t *warnings = json_object_get(outcome->summary, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        json_array_append_new(
            job->log.warnings,
            json_sprintf("%s: %s", step->name, json_string_value(json_array_get(warnings, i))));
    json_t *timing = json_pack("{s:s, s:O?, s:O?}", "stage", step->name, "seconds",
                               json_object_get(outcome->summary, "elapsed_seconds"), "gradients",
                               json_object_get(outcome->summary, "n_gradient_calls"));
    if (restored)
        json_object_set_new(timing, "restored", json_true());
    json_array_append_new(json_object_get(job->summary, "timings"), timing);
}

/* All but the accounting, so that two may run at once, each on a level of its own. */
static bool reach_outcome(const Pipeline *pipeline, const Step *step, Outcome *outcome,
                          bool *restored, Error *error) {
    const Calculator *level = pipeline->task.level;
    *outcome = (Outcome){json_object(),
                         level ? frames_new(level->potential, level->system->structure->x) : NULL};
    g_autoptr(Checkpoint) checkpoint =
        checkpoint_new(pipeline->job->checkpoints, "stage", archive_outcome, outcome);
    checkpoint_depend(checkpoint, step->name, strlen(step->name));
    if (step->start)
        checkpoint_depend(checkpoint, step->start,
                          task_dimension(&pipeline->task) * sizeof(double));
    if (!checkpoint_load(checkpoint, restored, error))
        return false;
    log_line(&pipeline->job->log, LOG_MILESTONE, "\n== %s%s", step->name,
             *restored ? ": finished earlier" : "");
    if (*restored ||
        (run_step(pipeline, step, outcome, error) && checkpoint_save(checkpoint, true, error)))
        return true;
    error_prefix(error, "%s: ", step->name);
    return false;
}

bool pipeline_step(Pipeline *pipeline, const Step *step, Outcome *outcome, Error *error) {
    bool restored = false;
    bool ok = reach_outcome(pipeline, step, outcome, &restored, error);
    account(pipeline, step, outcome, restored);
    return ok;
}

static bool run_together(Pipeline *pipeline, Calculator *twin, const Step steps[2],
                         Outcome outcomes[2], Error *error) {
    Pipeline views[] = {*pipeline, *pipeline};
    bool restored[] = {false, false};
    bool ok[2];
    Error errors[2];
    views[1].task.level = twin;
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 2; i++)
        ok[i] = reach_outcome(&views[i], &steps[i], &outcomes[i], &restored[i], &errors[i]);
    QmCounts *tally = &pipeline->task.level->tally;
    tally->n_gradients += twin->tally.n_gradients;
    tally->n_hessian_gradients += twin->tally.n_hessian_gradients;
    tally->n_retried += twin->tally.n_retried;
    for (int i = 0; i < 2; i++)
        account(pipeline, &steps[i], &outcomes[i], restored[i]);
    if (!ok[0] || !ok[1])
        *error = errors[ok[0]];
    return ok[0] && ok[1];
}

bool pipeline_two_steps(Pipeline *pipeline, const Step steps[2], Outcome outcomes[2],
                        Error *error) {
    const Calculator *level = pipeline->task.level;
    const System *system = level->system;
    if (!task_splits_in_two(&pipeline->task) || level->with_openmm ||
        system->structure->n_atoms - system->n_frozen > MOST_ATOMS_TWICE)
        return pipeline_step(pipeline, &steps[0], &outcomes[0], error) &&
               pipeline_step(pipeline, &steps[1], &outcomes[1], error);
    json_auto_t *repeated = json_array(); /* the first level has given these warnings */
    g_autoptr(Calculator) twin = calculator_new(
        system, level->plan.movable, &pipeline->job->settings, &(Log){.warnings = repeated}, error);
    return twin && run_together(pipeline, twin, steps, outcomes, error);
}

bool pipeline_check(Pipeline *pipeline, bool passed, const char *name, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *detail = g_strdup_vprintf(format, args);
    va_end(args);
    json_array_append_new(pipeline->checks, json_pack("{s:s, s:b, s:o}", "name", name, "passed",
                                                      passed, "detail", json_text(detail)));
    log_line(&pipeline->job->log, LOG_MILESTONE, "%s %s: %s", passed ? "Passed" : "FAILED", name,
             detail);
    return passed;
}

bool pipeline_may_go_on(const Error *error) {
    return error->kind != ERROR_INTERRUPTED && error->kind != ERROR_SYSTEM;
}

bool pipeline_tolerate(Pipeline *pipeline, const char *name, const Error *error) {
    if (!pipeline_may_go_on(error))
        return false;
    g_autofree char *text = error_text(error);
    pipeline_check(pipeline, false, name, "%s", text);
    return true;
}

void step_place(Step *step, const Pipeline *pipeline, const char *key, const char *format, ...) {
    va_list args;
    va_start(args, format);
    step->name = g_strdup_vprintf(format, args);
    va_end(args);
    const char *given = key ? settings_text(&pipeline->job->settings, key) : NULL;
    g_autofree char *base = given ? path_absolute(given) : task_path(&pipeline->task, "segments");
    step->directory = g_build_filename(base, step->name, NULL);
}

void step_clear(Step *step) {
    g_free(step->name);
    g_free(step->directory);
}
