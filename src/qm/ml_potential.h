/* An ML potential, or any ASE calculator, in Python workers. */
#pragma once

#include "qm/worker.h"

typedef struct {
    const char *model; /* a name or a path; may be NULL for an ASE calculator */
    bool model_is_file;
    const char *script;    /* the file that makes an ASE calculator, or NULL */
    const char *factory;   /* the function there */
    const char *precision; /* "fp32", "fp64", or NULL for the model's own */
    const char *device;    /* "auto", "cuda" or "cpu" */
    bool deterministic;
    int n_workers;
} MlOptions;

/* Returns when every worker is ready. */
QmEngine *ml_engine_new(QmMolecule molecule, const MlOptions *options, const WorkerOptions *worker,
                        Error *error);
