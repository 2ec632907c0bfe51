#include "qm/ml_potential.h"

#include "qm/engine_ops.h"
#include "qm/worker_pool.h"

static void free_pool(void *pool) {
    worker_pool_free(pool);
}

/* There is no wavefunction, so every state is the pool itself. */
static void *new_state(const QmEngine *engine, PointCharges charges, QmCounts *counts,
                       const double *x, Error *error) {
    (void)charges, (void)counts, (void)x, (void)error;
    return engine->data;
}

static void free_state(void *pool) {
    (void)pool;
}

static bool evaluate(void *pool, QmPoint *points, size_t n_points, Error *error) {
    return worker_pool_evaluate(pool, points, n_points, error);
}

static bool hessian(void *pool, QmHessian *result, Error *error) {
    return worker_pool_hessian(pool, result->x, result->atoms, error);
}

static QmRuntime runtime(const void *pool) {
    return worker_pool_runtime(pool);
}

QmEngine *ml_engine_new(QmMolecule molecule, const MlOptions *options, const WorkerOptions *worker,
                        Error *error) {
    static const QmEngineOps ops = {free_pool,          new_state,
                                    free_state,         .evaluate = evaluate,
                                    .hessian = hessian, .runtime = runtime};
    json_auto_t *opening = worker_opening(molecule);
    json_object_update_new(
        opening, json_pack("{s:o, s:b, s:o, s:s?, s:s, s:b}", "model", json_text(options->model),
                           "is_file", options->model_is_file, "factory",
                           json_text(options->factory), "precision", options->precision, "device",
                           options->device, "deterministic", options->deterministic));
    if (options->model_is_file)
        worker_opening_add_path(opening, "model", options->model);
    if (options->script)
        worker_opening_add_path(opening, "file", options->script);
    WorkerPool *pool =
        worker_pool_new(worker, opening, options->n_workers, molecule.n_atoms, error);
    if (!pool)
        return NULL;
    return qm_engine_new(&ops, pool, molecule,
                         QM_HAS_GRADIENT | QM_IN_WORKER |
                             (worker_pool_has_hessian(pool) ? QM_HAS_HESSIAN : 0));
}
