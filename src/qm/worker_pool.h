/* A potential that Python workers compute: an ML model, an ASE calculator or OpenMM. Its clones
 * share the workers, so each loads its model once, and a batch is divided among the idle ones. */
#pragma once

#include "qm/counts.h"
#include "qm/worker.h"
#include "qmmm/potential.h"

typedef struct {
    WorkerOptions worker;
    const json_t *opening;
    int n_workers;
    int n_atoms;
    const int *numbers; /* must outlive the potential, as must the tally */
    QmCounts *tally;    /* NULL: its gradients are not counted */
} RemoteOptions;

/* Returns when every worker is ready. */
Potential *remote_new(const RemoteOptions *options, Error *error);

/* What the first worker said of its backend. */
const json_t *remote_facts(const Potential *potential);

/* Summed over the workers: inside the model, and from each request to its reply. */
typedef struct {
    double model, whole;
} RemoteSeconds;
RemoteSeconds remote_seconds(const Potential *potential);
