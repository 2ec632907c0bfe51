/* A Python process that holds one backend for as long as it is needed. Each message either way is
 * a JSON object and an array of doubles; workers/retort_backends/wire.py is the other end. */
#pragma once

#include "base/json.h"

enum { WORKER_PROTOCOL = 1 };

typedef struct {
    const char *title; /* what errors call it: "the mace worker" */
    const char *python;
    int n_threads;
    bool show_output;
    /* Hears its warnings and its lines of progress. */
    void (*tell)(bool is_warning, const char *line, void *context);
    void *context;
} WorkerOptions;

typedef struct Worker Worker;

/* Starts it and sends `opening`, which names the backend. Its first reply describes that. */
Worker *worker_start(const WorkerOptions *options, const json_t *opening, Error *error);
void worker_free(Worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worker, worker_free)

bool worker_send(Worker *worker, const json_t *request, const double *numbers, size_t count,
                 Error *error);
/* The reply, which must come with exactly `count` numbers. The caller owns it. */
json_t *worker_receive(Worker *worker, double *numbers, size_t count, Error *error);
