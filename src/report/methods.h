/* The methods paragraph of `mlmm all`, with its sources. */
#pragma once

#include "base/json.h"
#include "workflow/pipeline/context.h"

/* Adds `methods` and `references`. */
void report_methods(const Pipeline *pipeline, json_t *summary);
