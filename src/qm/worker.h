/* A Python process that holds one backend for as long as it is needed. Each message either way is
 * a JSON object and an array of doubles; workers/retort_backends/wire.py is the other end. */
#pragma once

#include "base/json.h"
#include "base/log.h"
#include "qm/engine.h"

enum { WORKER_PROTOCOL = 2 };

typedef struct {
    const char *backend; /* "mace", "dft", "openmm", or "custom" for an ASE calculator */
    /* The user's interpreter, or NULL for the one in the backend's own environment, if
     * `retort install-backend` made one, or else in Retort's. */
    const char *python;
    int n_threads;
    Log log; /* for its warnings and its lines of progress */
} WorkerOptions;

/* Fails if there is no interpreter for it. */
bool worker_check(const WorkerOptions *options, Error *error);

/* The first request to a backend that computes this molecule. */
json_t *worker_opening(QmMolecule molecule);
/* Adds a file's name to one, byte for byte. */
void worker_opening_add_path(json_t *opening, const char *key, const char *path);

typedef struct Worker Worker;

/* Starts it, sends `opening`, and returns when it is ready. */
Worker *worker_launch(const WorkerOptions *options, const json_t *opening, Error *error);
void worker_free(Worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worker, worker_free)

/* What errors call it: "the mace worker". */
const char *worker_title(const Worker *worker);
/* What it said of its backend; the times are 0. */
QmRuntime worker_runtime(const Worker *worker);
bool worker_has_hessian(const Worker *worker);

bool worker_request(Worker *worker, const json_t *request, const double *numbers, size_t count,
                    Error *error);
/* The reply, which must come with exactly `count` numbers. The caller owns it. */
json_t *worker_receive(Worker *worker, double *numbers, size_t count, Error *error);
