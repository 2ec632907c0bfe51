/* Workers with one backend. Threads may share them, so each loads its model once, and a batch is
 * divided among the idle ones. */
#pragma once

#include "qm/worker.h"

typedef struct WorkerPool WorkerPool;

/* Returns when every worker is ready. */
WorkerPool *worker_pool_new(const WorkerOptions *options, const json_t *opening, int n_workers,
                            int n_atoms, Error *error);
void worker_pool_free(WorkerPool *pool);

/* Energies and gradients. */
bool worker_pool_evaluate(WorkerPool *pool, QmPoint *points, size_t n_points, Error *error);

bool worker_pool_has_hessian(const WorkerPool *pool);
/* [3 n_atoms][3 n_atoms] */
bool worker_pool_hessian(WorkerPool *pool, const double *x, double *hessian, Error *error);

QmRuntime worker_pool_runtime(const WorkerPool *pool);
