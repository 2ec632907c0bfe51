/* A child process on the event loop. It leads a process group of its own, so that whatever it
 * starts ends with it, and it learns the server's id from RETORT_SERVER_PID. */
#pragma once

#include "base/subprocess.h"

#include <uv.h>

typedef struct AsyncProcess AsyncProcess;

typedef struct {
    char **argv; /* argv[0] is a path; PATH is not searched */
    char **envp;
    const int *fds; /* become the child's descriptors 1, 2, ...; its standard input is empty */
    int n_fds;
    /* Called once, after the rest of the group has been killed. The AsyncProcess is then gone. */
    void (*on_exit)(ProcessExit exit, void *context);
    void *context;
} AsyncProcessOptions;

AsyncProcess *async_process_start(uv_loop_t *loop, const AsyncProcessOptions *options,
                                  Error *error);

/* Signals the whole process group. */
void async_process_signal(AsyncProcess *child, int number);
/* Signals the group now, and kills it if the child is still there after `grace_ms`. */
void async_process_stop(AsyncProcess *child, int number, unsigned grace_ms);
