/* What `mlmm all` says of its conformers. */
#pragma once

#include "base/json.h"
#include "workflow/pipeline/context.h"

/* Adds `ensemble`. */
void report_ensemble(const Pipeline *pipeline, json_t *summary, GString *text);
/* "12.9 ± 0.6 kcal/mol (mean and…". The caller frees it. */
char *ensemble_phrase(const Pipeline *pipeline);
