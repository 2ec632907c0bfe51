/* The droplet that `mlmm all` gives a dry structure whose topology it has built. */
#pragma once

#include "workflow/pipeline/prepare.h"

/* Replaces the inputs and the topology by solvated ones, unless the site has its water. The
 * solute's atoms keep their numbers, and several inputs get the same water. */
bool pipeline_solvate(Pipeline *pipeline, const PreparationOptions *options, Preparation *result,
                      Error *error);
