/* The growing string method (Peters et al. 2004). Nodes are added from both ends until the two
 * fragments meet, and each is relaxed across the line to its higher neighbour, which is the upwind
 * tangent of Henkelman and Jonsson 2000. */
#pragma once

#include "path/cycle.h"

/* Are the ends so near that the nodes cannot tell a direction? Such a path is only interpolated. */
bool growing_string_is_short(const PathCycle *cycle);
/* Are nodes still missing between the two fragments? */
bool growing_string_is_growing(const Path *path);

/* Adds two nodes and relaxes them. For MaxFlux, for a short path and in the last cycle it
 * interpolates all that are missing instead. */
bool growing_string_grow(PathCycle *cycle, Error *error);

/* The constraint on an inner node of a string that has all its nodes. */
NodeConstraint growing_string_constraint(const Path *path, int index);
