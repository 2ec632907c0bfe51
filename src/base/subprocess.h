/* Other programs, for code that has no event loop. Whatever a program starts ends with it, and all
 * of it ends if the thread that started it dies, even by SIGKILL. */
#pragma once

#include "base/error.h"

typedef struct {
    int code;   /* its exit status, if signal is 0 */
    int signal; /* what killed it, or 0 */
} ProcessExit;

/* "<who> exited with status 1", or "<who> was killed by SIGSEGV (...)". The caller frees it. */
char *process_describe_exit(const char *who, ProcessExit exit);

typedef struct {
    GPid keeper; /* 0 once the program has ended */
    ProcessExit exit;
} Subprocess;

/* argv[0] is a path, and `directory` may be NULL. `fds` become its descriptors from 0; -1 is
 * /dev/null. */
bool subprocess_start(Subprocess *process, const char *const *argv, char **envp,
                      const char *directory, const int *fds, int n_fds, Error *error);
bool subprocess_has_ended(Subprocess *process);
/* Waits for its end, and kills it after `seconds` or if the run is interrupted. */
void subprocess_wait(Subprocess *process, double seconds);

/* The environment of a program at `path`: ours, with its directory first on PATH. */
char **subprocess_environment(const char *path);

typedef struct {
    const char *const *argv;      /* argv[0] is a path */
    const char *directory;        /* NULL: the present one */
    const GString *input;         /* NULL: none */
    const char *variable, *value; /* set in its environment, unless NULL */
    bool merge;                   /* its standard error goes into `output` too */
} SubprocessOptions;

typedef struct {
    int code; /* its exit status, or 128 plus the signal that killed it */
    GString *output, *complaints;
} SubprocessResult;

/* Runs it to its end. Fails only if the program cannot be started or has filled the disk, or the
 * run is interrupted. */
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
