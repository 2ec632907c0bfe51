/* Runs the stages of `mlmm all`, each at most once however often the run is resumed. */
#pragma once

#include "workflow/pipeline/context.h"
#include "workflow/pipeline/record.h"

typedef struct {
    StageKind kind;
    bool (*run)(const Pipeline *pipeline, const Task *task, const void *input, StageRecord *record,
                Error *error);
    const void *input;
    const double *start; /* the geometry that its result depends on; may be NULL */
    char *name;          /* unique in the run */
    char *directory;     /* gets its files; NULL for the output directory */
} Stage;

/* Names a stage of a segment, whose directory is <name> under `base`, or under segments/ if that is
 * NULL. The caller clears the stage. */
void stage_place(Stage *stage, const Pipeline *pipeline, const char *base, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void stage_clear(Stage *stage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stage, stage_clear)

/* How many searches with Hessians the threads and the memory allow side by side. */
int stages_at_once(const Calculator *calculator);

/* Runs stages that do not depend on each other, side by side where that is faster, but for those
 * that a checkpoint says have finished. Their warnings join the run's, and their costs its timings.
 * The records start zeroed, and the caller clears them either way. */
bool pipeline_run_stages(Pipeline *pipeline, int n_stages, const Stage *stages,
                         StageRecord *records, Error *error);
