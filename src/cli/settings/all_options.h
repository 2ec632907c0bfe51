/* From the options of `mlmm all` to those of its stages. */
#pragma once

#include "cli/settings/scan_options.h"
#include "workflow/pipeline/known_reaction.h"
#include "workflow/pipeline/pipeline.h"
#include "workflow/pipeline/prepare.h"

/* Which mode the options ask for. */
bool pipeline_mode_read(const Settings *settings, PipelineMode *mode, Error *error);

PreparationOptions preparation_options_read(const Settings *settings);

/* It starts zeroed, and must then stay where it is. */
typedef struct {
    PipelineOptions pipeline;
    GPtrArray *parts; /* of Settings: what that points into */
} AllOptions;

/* For a pipeline that has its task and its first geometry. The caller clears the options either
 * way. */
/* `known` is NULL but for a rerun. */
bool all_options_read(AllOptions *options, const Settings *settings, const Pipeline *pipeline,
                      const Preparation *preparation, const KnownReaction *known, Error *error);
void all_options_clear(AllOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AllOptions, all_options_clear)
