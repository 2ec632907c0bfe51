/* Keeps one conformer of each residue, in a file or in every structure file of a directory. */
#pragma once

#include "base/error.h"
#include "base/log.h"

typedef struct {
    const char *input;
    const char *output; /* NULL: in place, with a backup */
    bool recursive;
    bool overwrite; /* an output or a backup that exists */
    bool force;     /* rewrite in place even what has no alternate locations */
    bool dry_run;
} AltlocOptions;

typedef struct {
    int n_files, n_residues, n_atoms_removed;
    GPtrArray *written; /* absolute paths; the caller frees it either way */
} AltlocResult;

bool stage_altlocs(const AltlocOptions *options, Log *log, AltlocResult *result, Error *error);
