/* The climbing image: the highest node of a path goes to its transition state. */
#pragma once

#include "path/cycle.h"

/* Takes peaks of the path to their transition states, if it is time to, and sets path->climb. */
bool path_climb_if_due(PathCycle *cycle, Error *error);
