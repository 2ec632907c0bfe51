/* Kohn-Sham DFT energies by PySCF, or by gpu4pyscf on a GPU, in a Python worker. */
#pragma once

#include "qm/worker.h"

typedef struct {
    const char *functional, *basis;
    int max_cycles;
    double tolerance; /* hartree */
    int grid_level;
    const char *device; /* "auto", "gpu" or "cpu" */
    bool low_memory;
} PyscfOptions;

/* Returns when the worker has accepted the functional and the basis. */
QmEngine *pyscf_engine_new(QmMolecule molecule, const PyscfOptions *options,
                           const WorkerOptions *worker, Error *error);
