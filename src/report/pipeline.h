/* The summary, the diagrams and the page of `mlmm all`. */
#pragma once

#include "base/json.h"
#include "workflow/pipeline/context.h"

extern const char *const pipeline_status_names[PIPELINE_SUCCESS + 1];

/* The checks and the timings, which even a run that is cut short has. */
void report_progress(const PipelineResult *result, json_t *summary);
/* Everything, for a result that has been judged. `text` gets what summary.log says of it. */
bool report_pipeline(const Pipeline *pipeline, json_t *summary, GString *text, Error *error);
