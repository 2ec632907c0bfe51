/* Runs another program to its end, for code that has no event loop. Whatever the program starts
 * ends with it, and all of it ends if this process dies, even by SIGKILL. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *const *argv;      /* argv[0] is a path, whose directory is put first on PATH */
    const char *directory;        /* NULL: the present one */
    const GString *input;         /* NULL: none */
    const char *variable, *value; /* set in its environment, unless NULL */
    bool merge;                   /* its standard error goes into `output` too */
} SubprocessOptions;

typedef struct {
    int code; /* its exit status, or 128 plus the signal that killed it */
    GString *output, *complaints;
} SubprocessResult;

/* Fails only if the program cannot be started or has filled the disk, or the run is interrupted. */
bool subprocess_run(const SubprocessOptions *options, SubprocessResult *result, Error *error);
void subprocess_result_clear(SubprocessResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SubprocessResult, subprocess_result_clear)

/* A temporary file without a name, to hold a child's input or output; or -1. */
int subprocess_open_stream(void);

/* A program of Retort's own environment, else of PATH; or NULL. The caller frees it. */
char *program_find(const char *name);

/* Runs a script of workers/ with `words`, which end with NULL, and returns what it printed. If it
 * fails, the last line of its standard error is the message, and `hint` the remedy. */
GString *subprocess_run_worker(const char *script, const char *const *words, const GString *input,
                               const char *hint, Error *error);
