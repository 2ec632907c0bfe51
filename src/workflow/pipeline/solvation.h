/* The droplet that `mlmm all` gives a dry structure whose topology it has built. */
#pragma once

#include "workflow/pipeline/context.h"

/* Replaces the paths of the inputs and the topology by those of solvated ones, unless the site has
 * its water. The solute's atoms keep their numbers, and several inputs get the same water. `system`
 * says what the layers are. */
bool pipeline_solvate(Pipeline *pipeline, SystemOptions system, GPtrArray *inputs, char **topology,
                      Error *error);
