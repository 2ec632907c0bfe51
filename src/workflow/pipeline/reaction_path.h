/* The first part of `mlmm all`: from the structures that were given, by a scan if there is one, to
 * the segments of a path; and the checks that it is the path that was meant. */
#pragma once

#include "workflow/pipeline/context.h"

/* Sets the result's `path`, unless a check of its ends fails first: then the run is lost, and stops
 * there. `given` holds geometries. */
bool pipeline_find_path(Pipeline *pipeline, const GPtrArray *given, Error *error);
