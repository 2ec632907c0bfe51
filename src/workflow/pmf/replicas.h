/* A replica is a whole set of windows with random numbers of its own. Its windows start from each
 * other, so they share the slow states of the environment, and only the spread between replicas
 * shows the error that this causes. */
#pragma once

#include "workflow/pmf/window.h"

/* A GPtrArray of replicas, each a GPtrArray of Window. */
GPtrArray *replicas_new(void);
void replicas_archive(Archive *archive, const Umbrella *umbrella, GPtrArray *replicas);
/* A new array of all their windows, which it does not own. */
GPtrArray *replicas_windows(const GPtrArray *replicas);

/* These do for all replicas what placement.h does for one. The first adds one. */
bool replicas_begin_another(const Umbrella *umbrella, const Frames *path, const double *top,
                            GPtrArray *replicas, Error *error);
bool replicas_extend(const Umbrella *umbrella, GPtrArray *replicas);
