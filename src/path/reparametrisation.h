/* Keeps the nodes of a whole path evenly spaced, or closer together where the energy is high. */
#pragma once

#include "path/cycle.h"

/* Removes kinks, and puts back the nodes that have strayed from their places. */
bool path_reparametrise(PathCycle *cycle, Error *error);
/* Only the early sweeps may, for at a step in the energy the nodes would be put back for ever. */
bool path_may_reparametrise(const PathCycle *cycle);

/* Are two neighbours so far apart that a barrier could lie unseen between them? */
bool path_has_gap(const PathCycle *cycle);
