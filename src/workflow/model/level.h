/* The backends that run in a Python worker: which interpreter each gets, and what it is told. */
#pragma once

#include "qm/worker_pool.h"
#include "workflow/model/system.h"

/* A worker that is ready to be started. */
typedef struct {
    WorkerOptions worker;
    json_t *opening;
    char *title, *python;
} Launch;

/* `chosen` is the user's interpreter, or NULL for the one in the backend's own environment, if
 * `make backend-NAME` has made one, or else in Retort's. `log` must outlive the worker. */
bool launch_prepare(Launch *launch, const char *backend, const char *chosen, Log *log,
                    Error *error);
/* Tells it the model's atoms, charge and multiplicity. */
void launch_add_model(Launch *launch, const System *system);
void launch_clear(Launch *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Launch, launch_clear)

/* The high level that options_level asks for. */
typedef struct {
    const char *backend; /* "gfn2", "gfn1", "uma", ..., or "custom" for --calc-file */
    char *method;        /* "GFN2-xTB", a model's name, or a file's absolute path */
    bool in_worker, is_file;
} HighChoice;

bool high_choose(HighChoice *choice, const Settings *settings, Log *log, Error *error);
/* For a choice that is in a worker. */
bool high_prepare(Launch *launch, const HighChoice *choice, const System *system,
                  const Settings *settings, Log *log, Error *error);

/* Adds the GPU that a worker's first reply names, if any, to the summary's `environment`. */
void backend_describe_gpu(const json_t *facts, json_t *summary);
