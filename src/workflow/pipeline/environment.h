/* The stage and the check by which `mlmm all` keeps rearrangements of the environment out of a
 * barrier (workflow/basin.h). */
#pragma once

#include "workflow/pipeline/stage.h"

/* The frames of such a stage's record are the three states, and then this. */
enum { BASIN_MOVED_TS = N_STATES };

/* Runs it as <tag>/<folder>basin, and replaces the record. */
bool pipeline_run_basin(Pipeline *pipeline, const ReactionStep *step, const char *folder,
                        const BasinOptions *options, StageRecord *record, Error *error);
void pipeline_check_basin(Pipeline *pipeline, ReactionStep *step, BasinOutcome outcome);

/* For a step whose `states` come from its path alone. Where the environment is in the path's
 * barrier, the states that have settled take their place. */
bool pipeline_settle_path(Pipeline *pipeline, ReactionStep *step, Error *error);
