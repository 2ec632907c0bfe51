/* The results of --converge-region. */
#pragma once

#include "base/json.h"
#include "workflow/pipeline/context.h"

/* Adds `region_convergence` and `converged_region`, and appends the series to `text`. */
void report_regions(const Pipeline *pipeline, json_t *summary, GString *text);
/* For the verdict of a series that has converged. The caller frees it. */
char *regions_sentence(const Pipeline *pipeline);
