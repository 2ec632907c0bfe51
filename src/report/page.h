/* report.html: the summary of `mlmm all`, its diagrams and its animations, for pages/report.js. */
#pragma once

#include "base/json.h"
#include "workflow/pipeline/context.h"

/* `images` holds the paths of the diagrams, in the order of the summary's. */
bool report_page(const Pipeline *pipeline, json_t *summary, const GPtrArray *images, Error *error);
