/* Which files of a result directory belong to its calculation, for the user's own may lie among
 * them. The manifest is a text file that only grows, so that it is true whenever a run is killed:
 * "retort-manifest 1", and then lines of a kind, a space and a value with C's escapes. */
#pragma once

#include "base/error.h"

/* Within a result directory. */
#define CHECKPOINTS "checkpoint"
#define MANIFEST_PATH CHECKPOINTS "/manifest"
#define EARLIER_RUNS "earlier_runs"

#define MANIFEST_FILE "file"           /* a path within the directory */
#define MANIFEST_DIRECTORY "directory" /* one in which it began a file */
#define MANIFEST_RUN "run"             /* the id of a server's run that worked there */
#define MANIFEST_DEFAULTS "defaults"   /* a digest of the release and of the settings not given */
#define MANIFEST_RESUMED                                                                           \
    "resumed" /* the same, of a run that --resume let carry on under others                        \
               */

bool manifest_append(const char *directory, const char *kind, const char *value, Error *error);
/* The values of one kind, each once; none if the directory has no manifest. */
GPtrArray *manifest_read(const char *directory, const char *kind);
bool manifest_lists(const char *directory, const char *kind, const char *value);

/* Where the results of a server's run lie now: in its `out_dir`, or among the earlier runs there.
 * NULL if they are in neither. The caller frees it. */
char *manifest_find_run(const char *out_dir, const char *run_id);
