/* From a subcommand's options to the task of its stage. */
#pragma once

#include "cli/commands.h"
#include "cli/settings/model_options.h"
#include "workflow/task.h"

typedef enum { FORCES_ON_MOVABLE, FORCES_ON_ALL } Forces;

/* It starts zeroed, and must then stay where it is. */
typedef struct {
    System *system;
    double *x; /* of the input */
    Model *model;
    bool *movable; /* the atoms whose forces the calculator gives */
    CheckpointStore checkpoints;
    TaskOutput output;
    Task task;
    json_t *summary;
} Calculation;

/* Loads the system of --input, and starts the level that the settings ask for. */
bool calculation_open(Calculation *calculation, Job *job, Forces forces, Error *error);
/* The second half, for a caller that has set `system` and `x`. `level` is NULL for the settings'.
 */
bool calculation_start(Calculation *calculation, Job *job, const Level *level, Forces forces,
                       Error *error);
/* Loads several inputs as endpoints_load does, and sets `system` and `x` from the first. */
bool calculation_load_ends(Calculation *calculation, Job *job, const SystemOptions *options,
                           const char *const *inputs, GPtrArray *ends, Error *error);

/* Call it whatever happened. It adds the task's fields to the summary. */
void calculation_clear(Calculation *calculation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Calculation, calculation_clear)
