/* What a kind of engine provides. `state` is what its own `new_state` returned. */
#pragma once

#include "qm/engine.h"

#define SCF_TEMPERATURE 300.0 /* K, of the Fermi smearing in every result */

/* One rung of the retry ladder. */
typedef struct {
    bool from_scratch;
    bool damped;        /* by gentler mixing, or by a level shift */
    double temperature; /* K */
} ScfAttempt;

struct QmEngineOps {
    void (*free)(void *data);
    void *(*new_state)(const QmEngine *engine, PointCharges charges, QmCounts *counts,
                       const double *x, Error *error);
    void (*free_state)(void *state);
    /* With a NULL `from` the wavefunction is forgotten. NULL if none is kept. */
    void (*copy_wavefunction)(void *to, const void *from);

    /* An engine has one of these two. The first is one SCF, which is retried if it fails with
     * ERROR_SCF. The second is for one that has no SCF of its own, and takes whole batches. */
    bool (*run_scf)(void *state, ScfAttempt attempt, QmPoint *point, Error *error);
    bool (*evaluate)(void *state, QmPoint *points, size_t n_points, Error *error);

    /* These may be NULL. */
    bool (*hessian)(void *state, QmHessian *hessian, Error *error); /* just after its gradient */
    void (*analyse)(const void *state, QmAnalysis *analysis);
    QmRuntime (*runtime)(const void *data);
};

QmEngine *qm_engine_new(const QmEngineOps *ops, void *data, QmMolecule molecule, unsigned traits);

/* For an engine that is made of engines: qm_evaluate and qm_hessian without counting the
 * gradients, and the copy of a wavefunction between two states of one engine. */
bool qm_evaluate_part(QmState *state, QmPoint *points, size_t n_points, Error *error);
bool qm_hessian_part(QmState *state, QmHessian *hessian, Error *error);
void qm_copy_wavefunction(QmState *to, const QmState *from);

/* Puts a part's Hessian into the blocks of the whole, which keeps its own gradient. */
static inline bool qm_hessian_of_part(QmState *state, QmHessian *whole, Error *error) {
    QmHessian part = {whole->x, whole->n_charges, whole->charges, .control = whole->control};
    bool ok = qm_hessian_part(state, &part, error);
    g_free(part.gradient);
    part.gradient = g_steal_pointer(&whole->gradient);
    qm_hessian_clear(whole);
    *whole = part;
    return ok;
}
