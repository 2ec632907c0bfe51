/* A reaction path between two geometries as a chain of nodes, by the growing string method
 * (growing_string.h) or MaxFlux (maxflux.h), one cycle at a time. A cycle visits the nodes from the
 * top down, and spends gradients only on those that have not settled. Lengths along the path are
 * those of the core (interpolate.h); the environment relaxes in each node. */
#pragma once

#include "path/chain_state.h"
#include "path/maxflux.h"

/* Call while path->status is MINIMUM_RUNNING. After the last cycle every node exists. `twin` is a
 * clone of the potential for a second thread, or NULL. */
bool path_cycle(Path *path, Potential *potential, Potential *twin, const PathOptions *options,
                Error *error);
