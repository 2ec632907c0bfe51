/* From a subcommand's options to the task of its stage. */
#pragma once

#include "cli/job.h"
#include "workflow/task.h"

typedef struct {
    System *system;
    bool *movable; /* the atoms whose forces the level gives */
    Task task;
} Calculation;

typedef enum { FORCES_ON_MOVABLE, FORCES_ON_ALL } Forces;

/* Takes ownership of the system, and fails if that is NULL. The caller clears the calculation
 * either way, which adds the level's fields to the summary. */
bool calculation_open(Calculation *calculation, Job *job, System *system, Forces forces,
                      Error *error);
void calculation_clear(Calculation *calculation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Calculation, calculation_clear)
