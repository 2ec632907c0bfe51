/* A scratch directory in which AmberTools' programs run, and the log of what they said. Files in it
 * have names of our choosing, so that no user's text becomes part of a command or script. */
#pragma once

#include "base/log.h"
#include "base/subprocess.h"

typedef struct {
    char *directory;
    int lock; /* -1 for one that is kept */
    GString *log;
} ScratchDirectory;

/* Fails, naming it, if a program is missing. */
bool amber_tools_present(Log *log, Error *error);

/* A directory that is to be kept is made in the present one. */
bool scratch_open(ScratchDirectory *scratch, bool keep, Error *error);
/* Safe on a zeroed one. */
void scratch_close(ScratchDirectory *scratch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ScratchDirectory, scratch_close)

/* The caller frees it. */
char *scratch_path(const ScratchDirectory *scratch, const char *name);
bool scratch_write(const ScratchDirectory *scratch, const char *name, const GString *text,
                   Error *error);
bool scratch_copy_in(const ScratchDirectory *scratch, const char *path, const char *name,
                     Error *error);
bool scratch_copy_out(const ScratchDirectory *scratch, const char *name, const char *path,
                      Error *error);
/* Appends a file's end to the log. */
void scratch_log_file(ScratchDirectory *scratch, const char *name);

/* `words` are the name of a program of AmberTools and its arguments, and end with NULL. */
bool amber_tools_run(ScratchDirectory *scratch, const char *const *words, SubprocessResult *result,
                     Error *error);
/* What a program that failed gave as its first reason, in one line. The caller frees it. */
char *amber_tools_complaint(const SubprocessResult *result);
