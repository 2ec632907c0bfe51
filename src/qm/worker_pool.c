#include "qm/worker_pool.h"

#include "base/system.h"
#include "math/vector.h"

struct WorkerPool {
    size_t dimension;  /* of a geometry */
    GAsyncQueue *idle; /* of Worker */
    bool has_hessian;
    GMutex lock; /* of `runtime` */
    QmRuntime runtime;
};

/* One worker's part of a batch. */
typedef struct {
    Worker *worker;
    QmPoint *points;
    size_t n_points;
    bool sent;
    double started;
} BatchPart;

static bool receive(WorkerPool *pool, const BatchPart *part, double *numbers, size_t count,
                    Error *error) {
    json_auto_t *reply = worker_receive(part->worker, numbers, count, error);
    if (!reply)
        return false;
    g_mutex_lock(&pool->lock);
    pool->runtime.model_seconds += json_get_number(reply, "seconds");
    pool->runtime.worker_seconds += system_seconds() - part->started;
    g_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(numbers[i]))
            return fail(error, ERROR_SEARCH,
                        "look for atoms that clash, and check that the model covers this system",
                        "%s gave an energy or a derivative that is not finite",
                        worker_title(part->worker));
    return true;
}

static bool send_points(BatchPart *part, const char *op, size_t size, Error *error) {
    part->started = system_seconds();
    json_auto_t *request = json_pack("{s:s}", "op", op);
    g_autofree double *x = vector_new(size * part->n_points);
    for (size_t i = 0; i < part->n_points; i++)
        vector_assign(size, x + i * size, part->points[i].x);
    part->sent = worker_request(part->worker, request, x, size * part->n_points, error);
    return part->sent;
}

/* Each row is an energy and its gradient. */
static bool collect(WorkerPool *pool, const BatchPart *part, Error *error) {
    size_t width = pool->dimension + 1;
    g_autofree double *rows = vector_new(width * part->n_points);
    if (!receive(pool, part, rows, width * part->n_points, error))
        return false;
    for (size_t i = 0; i < part->n_points; i++) {
        part->points[i].energy = rows[i * width];
        vector_assign(pool->dimension, part->points[i].gradient, rows + i * width + 1);
    }
    return true;
}

bool worker_pool_evaluate(WorkerPool *pool, QmPoint *points, size_t n_points, Error *error) {
    g_autofree BatchPart *parts = g_new0(BatchPart, n_points);
    size_t n = 0;
    while (n < n_points &&
           (parts[n].worker = (n ? g_async_queue_try_pop : g_async_queue_pop)(pool->idle)))
        n++;
    bool ok = true;
    for (size_t i = 0; ok && i < n; i++) {
        parts[i].points = points + n_points * i / n;
        parts[i].n_points = n_points * (i + 1) / n - n_points * i / n;
        ok = send_points(&parts[i], "evaluate", pool->dimension, error);
    }
    /* Every reply is taken, even after a failure, so that none is mistaken for a later one. */
    for (size_t i = 0; i < n; i++) {
        Error later;
        if (parts[i].sent)
            ok &= collect(pool, &parts[i], ok ? error : &later);
        g_async_queue_push(pool->idle, parts[i].worker);
    }
    return ok;
}

bool worker_pool_has_hessian(const WorkerPool *pool) {
    return pool->has_hessian;
}

bool worker_pool_hessian(WorkerPool *pool, const double *x, double *hessian, Error *error) {
    BatchPart part = {
        .worker = g_async_queue_pop(pool->idle), .points = &(QmPoint){.x = x}, .n_points = 1};
    bool ok = send_points(&part, "hessian", pool->dimension, error) &&
              receive(pool, &part, hessian, pool->dimension * pool->dimension, error);
    g_async_queue_push(pool->idle, part.worker);
    return ok;
}

QmRuntime worker_pool_runtime(const WorkerPool *pool) {
    return pool->runtime;
}

void worker_pool_free(WorkerPool *pool) {
    if (!pool)
        return;
    g_async_queue_unref(pool->idle);
    g_mutex_clear(&pool->lock);
    g_free(pool);
}

WorkerPool *worker_pool_new(const WorkerOptions *options, const json_t *opening, int n_workers,
                            int n_atoms, Error *error) {
    WorkerPool *pool = g_new0(WorkerPool, 1);
    pool->dimension = 3 * (size_t)n_atoms;
    pool->idle = g_async_queue_new_full((GDestroyNotify)worker_free);
    g_mutex_init(&pool->lock);
    /* One after the other, so that only the first downloads the model. */
    for (int index = 0; index < n_workers; index++) {
        json_auto_t *own = json_deep_copy(opening);
        json_object_set_new(own, "index", json_integer(index));
        Worker *worker = worker_launch(options, own, error);
        if (!worker) {
            worker_pool_free(pool);
            return NULL;
        }
        if (index == 0) {
            pool->runtime = worker_runtime(worker);
            pool->has_hessian = worker_has_hessian(worker);
        }
        g_async_queue_push(pool->idle, worker);
    }
    return pool;
}
