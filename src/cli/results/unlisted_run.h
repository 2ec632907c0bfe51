/* Results that no manifest lists. Those of release 0.1.0 are known by when they were written. */
#pragma once

#include "base/error.h"

/* Does the directory hold a calculation that no manifest lists? */
bool run_is_unlisted(const char *directory);
/* Adds to the manifest the files of such a calculation, or a summary that is not listed. */
bool run_list_files(const char *directory, Error *error);
