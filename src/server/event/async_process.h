/* A child process on the event loop. It leads a process group of its own, so that whatever it
 * starts ends with it, and it learns the server's id from RETORT_SERVER_PID. */
#pragma once

#include "base/error.h"

#include <uv.h>

typedef struct Child Child;

typedef struct {
    int code;   /* its exit status, if signal is 0 */
    int signal; /* what killed it, or 0 */
} ChildExit;

typedef struct {
    char **argv; /* argv[0] is a path; PATH is not searched */
    char **envp;
    const int *fds; /* become the child's descriptors 1, 2, ...; its standard input is empty */
    int n_fds;
    /* Called once, after the rest of the group has been killed. The Child is then gone. */
    void (*on_exit)(ChildExit exit, void *context);
    void *context;
} ChildPlan;

Child *child_start(uv_loop_t *loop, const ChildPlan *plan, Error *error);

/* Signals the whole process group. */
void child_signal(Child *child, int number);
/* Signals the group now, and kills it if the child is still there after `grace_ms`. */
void child_stop(Child *child, int number, unsigned grace_ms);

/* "<who> exited with status 1", or "<who> was killed by SIGSEGV (...)". The caller frees it. */
char *child_describe_exit(const char *who, ChildExit exit);
