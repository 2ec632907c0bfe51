/* A file's lock says that a process is alive: the system lets go of it however that process ends,
 * and unlike a process id it is never reused. */
#pragma once

#include "base/error.h"

/* Makes the file if need be. Returns a descriptor that holds the lock, or -1. */
int lock_take(const char *path, bool wait, Error *error);
bool lock_is_held(const char *path);
