/* Kohn-Sham DFT by PySCF, or by gpu4pyscf on a GPU, in a Python worker. */
#pragma once

#include "qm/worker.h"

typedef struct {
    const char *functional, *basis;
    int max_cycles;
    double tolerance; /* hartree */
    int grid_level;
    const char *device; /* "auto", "gpu" or "cpu" */
    bool low_memory;
    bool density_fit;
    bool with_gradient; /* and then each SCF starts from the nearest of the last few */
} PyscfOptions;

/* Returns when the worker has accepted the functional and the basis. */
QmEngine *pyscf_engine_new(QmMolecule molecule, const PyscfOptions *options,
                           const WorkerOptions *worker, Error *error);
/* Roughly the time of a density-fitted gradient at x, for such an engine on a CPU. */
bool pyscf_estimate_seconds(const QmEngine *engine, const double *x, double *seconds, Error *error);
