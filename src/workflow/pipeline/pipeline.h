/* `mlmm all`: the stages from prepared structures to a verdict, in one process. */
#pragma once

#include "workflow/pipeline/context.h"

void pipeline_options_clear(PipelineOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PipelineOptions, pipeline_options_clear)

/* Lends the pipeline a trainer, which the caller frees, if its options refine the barrier. */
bool pipeline_start_refinement(Pipeline *pipeline, Trainer **trainer, Error *error);

/* `given` holds the geometries of the inputs. The result is judged after any failure of a stage
 * but an interruption. */
bool pipeline_run(Pipeline *pipeline, const GPtrArray *given, Error *error);
