#include "workflow/pipeline/stage.h"

#include "base/system.h"
#include "math/threads.h"

#include <string.h>

/* What the Hessians of stages that run at once may take together, each with its working copies. */
#define MOST_HESSIAN_BYTES 2.4e9
enum { HESSIAN_COPIES = 4 };

typedef struct {
    const Pipeline *pipeline;
    const Stage *stages;
    StageRecord *records;
    Calculator **calculators; /* by stage */
} StageGroup;

static bool run_stage(const Pipeline *pipeline, const Stage *stage, Calculator *calculator,
                      StageRecord *record, Error *error) {
    Log log = {pipeline->task.log->verbosity, record->warnings, stage->name,
               pipeline->result->printed};
    g_auto(TaskOutput) output = task_output_new(calculator);
    Task task = pipeline->task;
    task.calculator = calculator;
    task.log = &log;
    task.output = &output;
    if (stage->directory)
        task.place.directory = stage->directory;
    bool ok = (pipeline->dry_run || directory_create(task.place.directory, error)) &&
              stage->run(pipeline, &task, stage->input, record, error);
    record->seconds = system_seconds() - output.started;
    record->n_gradients = calculator ? calculator->counts.n_gradients - output.gradients_before : 0;
    g_ptr_array_extend_and_steal(record->files, g_steal_pointer(&output.files));
    return ok;
}

static bool restore_or_run(int index, void *context, Error *error) {
    const StageGroup *group = context;
    const Pipeline *pipeline = group->pipeline;
    const Stage *stage = &group->stages[index];
    Calculator *calculator = group->calculators[index];
    StageRecord *record = &group->records[index];
    *record = stage_record_new(stage->kind,
                               calculator ? frames_new(calculator->potential, pipeline->x) : NULL);
    g_autoptr(Checkpoint) checkpoint =
        checkpoint_new(pipeline->task.checkpoints, "stage", stage_record_archive, record);
    checkpoint_depend(checkpoint, stage->name, strlen(stage->name));
    if (stage->start)
        checkpoint_depend(checkpoint, stage->start,
                          task_dimension(&pipeline->task) * sizeof(double));
    if (!checkpoint_load(checkpoint, &record->restored, error))
        return false;
    log_line(pipeline->task.log, LOG_MILESTONE, "\n== %s%s", stage->name,
             record->restored ? ": finished earlier" : "");
    if (record->restored || (run_stage(pipeline, stage, calculator, record, error) &&
                             checkpoint_save(checkpoint, true, error)))
        return true;
    error_prefix(error, "%s: ", stage->name);
    return false;
}

static void account(Pipeline *pipeline, const Stage *stage, const StageRecord *record) {
    Log quiet = {.warnings = pipeline->task.log->warnings};
    for (guint i = 0; i < record->warnings->len; i++)
        if (log_is_news(pipeline->result->listed, record->warnings->pdata[i]))
            log_warning(&quiet, "%s: %s", stage->name, (char *)record->warnings->pdata[i]);
    StageTiming timing = {g_strdup(stage->name), record->seconds, record->n_gradients,
                          record->restored};
    g_array_append_val(pipeline->result->timings, timing);
}

int stages_at_once(const Calculator *calculator) {
    const System *system = calculator->model->system;
    double bytes = HESSIAN_COPIES * sizeof(double) *
                   pow(3.0 * (system->structure->n_atoms - system->n_frozen), 2);
    return (int)fmax(1, fmin(calculator_concurrency(calculator), MOST_HESSIAN_BYTES / bytes));
}

bool pipeline_run_stages(Pipeline *pipeline, int n_stages, const Stage *stages,
                         StageRecord *records, Error *error) {
    Calculator *calculator =
        stages[0].kind == STAGE_DFT ? pipeline->dft : pipeline->task.calculator;
    bool lent = stages[0].kind == STAGE_FREQ && pipeline->at_states[0];
    int width = n_stages > 1 ? stages_at_once(calculator) : 1;
    g_autofree Calculator **calculators = g_new0(Calculator *, n_stages);
    bool ok = true;
    for (int i = 0; ok && i < n_stages; i++) {
        calculators[i] = lent ? pipeline->at_states[i] : calculator;
        if (i % width && !lent)
            calculators[i] = calculator_twin(calculator, pipeline->x, error);
        ok = calculators[i] || !calculator;
    }
    ok = ok && threads_side_by_side(n_stages, width, restore_or_run,
                                    &(StageGroup){pipeline, stages, records, calculators}, error);
    for (int i = 0; i < n_stages; i++) {
        if (calculator && calculators[i] && calculators[i] != calculator && !lent)
            calculator_absorb(calculator, calculators[i]);
        if (records[i].warnings)
            account(pipeline, &stages[i], &records[i]);
    }
    return ok;
}

void stage_place(Stage *stage, const Pipeline *pipeline, const char *base, const char *format,
                 ...) {
    va_list args;
    va_start(args, format);
    stage->name = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *parent = base ? path_absolute(base) : task_path(&pipeline->task, "segments");
    stage->directory = g_build_filename(parent, stage->name, NULL);
}

void stage_clear(Stage *stage) {
    g_free(stage->name);
    g_free(stage->directory);
}
