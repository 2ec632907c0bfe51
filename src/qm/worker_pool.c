#include "qm/worker_pool.h"

#include "base/system.h"

#include <math.h>
#include <string.h>

/* Reference-counted. */
typedef struct {
    char *title;
    GAsyncQueue *idle; /* of Worker */
    json_t *facts;
    bool *all;
    QmCounts *tally;
    GMutex lock; /* of `seconds` */
    RemoteSeconds seconds;
} Crew;

typedef struct {
    Potential base;
    Crew *crew;
} Remote;

/* One worker's part of a batch. */
typedef struct {
    Worker *worker;
    Point *points;
    size_t n_points;
    bool sent;
    double started;
} BatchPart;

static bool receive(Crew *crew, const BatchPart *share, double *numbers, size_t count,
                    Error *error) {
    json_auto_t *reply = worker_receive(share->worker, numbers, count, error);
    if (!reply)
        return false;
    g_mutex_lock(&crew->lock);
    crew->seconds.model += json_get_number(reply, "seconds");
    crew->seconds.whole += system_seconds() - share->started;
    g_mutex_unlock(&crew->lock);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(numbers[i]))
            return fail(error, ERROR_SEARCH,
                        "look for atoms that clash, and check that the model covers this system",
                        "%s gave an energy or a derivative that is not finite", crew->title);
    return true;
}

static bool send_points(BatchPart *share, const char *op, size_t size, Error *error) {
    share->started = system_seconds();
    json_auto_t *request = json_pack("{s:s}", "op", op);
    g_autofree double *x = g_new(double, size * share->n_points);
    for (size_t i = 0; i < share->n_points; i++)
        memcpy(x + i * size, share->points[i].x, size * sizeof *x);
    share->sent = worker_send(share->worker, request, x, size * share->n_points, error);
    return share->sent;
}

static bool collect(Crew *crew, const BatchPart *share, size_t size, Error *error) {
    g_autofree double *rows = g_new(double, (size + 1) * share->n_points);
    if (crew->tally)
        crew->tally->n_gradients += (int)share->n_points;
    if (!receive(crew, share, rows, (size + 1) * share->n_points, error))
        return false;
    for (size_t i = 0; i < share->n_points; i++) {
        share->points[i].energy = rows[i * (size + 1)];
        memcpy(share->points[i].gradient, rows + i * (size + 1) + 1, size * sizeof *rows);
    }
    return true;
}

static bool evaluate(Potential *self, Point *points, size_t n_points, Error *error) {
    Crew *crew = ((Remote *)self)->crew;
    size_t size = 3 * (size_t)self->n_atoms;
    g_autofree BatchPart *shares = g_new0(BatchPart, n_points);
    size_t n = 0;
    while (n < n_points &&
           (shares[n].worker = (n ? g_async_queue_try_pop : g_async_queue_pop)(crew->idle)))
        n++;
    bool ok = true;
    for (size_t i = 0; ok && i < n; i++) {
        shares[i].points = points + n_points * i / n;
        shares[i].n_points = n_points * (i + 1) / n - n_points * i / n;
        ok = send_points(&shares[i], "evaluate", size, error);
    }
    /* Every reply is taken, even after a failure, so that none is mistaken for a later one. */
    for (size_t i = 0; i < n; i++) {
        Error later;
        if (shares[i].sent)
            ok &= collect(crew, &shares[i], size, ok ? error : &later);
        g_async_queue_push(crew->idle, shares[i].worker);
    }
    return ok;
}

static bool add_high_level_hessian(Potential *self, const double *x, const HessianView *hessian,
                                   Error *error) {
    Crew *crew = ((Remote *)self)->crew;
    size_t size = 3 * (size_t)self->n_atoms;
    g_autofree double *values = g_new(double, size *size);
    BatchPart share = {
        .worker = g_async_queue_pop(crew->idle), .points = &(Point){.x = x}, .n_points = 1};
    bool ok = send_points(&share, "hessian", size, error) &&
              receive(crew, &share, values, size * size, error);
    g_async_queue_push(crew->idle, share.worker);
    for (int a = 0; ok && a < self->n_atoms; a++)
        for (int b = 0; b < self->n_atoms; b++)
            hessian_view_add(hessian, a, b, tensor_at(values, size, a, b));
    return ok;
}

static Potential *clone_remote(const Potential *self, Error *error) {
    (void)error;
    Remote *copy = g_memdup2(self, sizeof *copy);
    g_atomic_rc_box_acquire(copy->crew);
    return &copy->base;
}

static void dismiss(void *box) {
    Crew *crew = box;
    g_async_queue_unref(crew->idle);
    json_decref(crew->facts);
    g_mutex_clear(&crew->lock);
    g_free(crew->all);
    g_free(crew->title);
}

static void destroy(Potential *self) {
    g_atomic_rc_box_release_full(((Remote *)self)->crew, dismiss);
    g_free(self);
}

/* One after the other, so that only the first downloads the model. */
static bool hire(Crew *crew, const RemoteOptions *options, int index, Error *error) {
    json_auto_t *opening = json_deep_copy(options->opening);
    json_object_set_new(opening, "index", json_integer(index));
    g_autoptr(Worker) worker = worker_start(&options->worker, opening, error);
    json_auto_t *facts = worker ? worker_receive(worker, NULL, 0, error) : NULL;
    if (!facts)
        return false;
    if (!crew->facts)
        crew->facts = json_incref(facts);
    g_async_queue_push(crew->idle, g_steal_pointer(&worker));
    return true;
}

Potential *remote_new(const RemoteOptions *options, Error *error) {
    static const PotentialOps ops = {.evaluate = evaluate,
                                     .clone = clone_remote,
                                     .destroy = destroy,
                                     .add_high_level_hessian = add_high_level_hessian};
    Crew *crew = g_atomic_rc_box_new0(Crew);
    crew->title = g_strdup(options->worker.title);
    crew->idle = g_async_queue_new_full((GDestroyNotify)worker_free);
    crew->all = memset(g_new(bool, options->n_atoms), true, (size_t)options->n_atoms);
    crew->tally = options->tally;
    g_mutex_init(&crew->lock);
    Remote *remote = g_new(Remote, 1);
    *remote = (Remote){{&ops, options->n_atoms, options->numbers, crew->all, crew->all, 0}, crew};
    for (int i = 0; i < options->n_workers; i++)
        if (!hire(crew, options, i, error)) {
            destroy(&remote->base);
            return NULL;
        }
    if (json_is_true(json_object_get(crew->facts, "has_hessian")))
        remote->base.traits = POTENTIAL_HAS_HESSIAN;
    return &remote->base;
}

const json_t *remote_facts(const Potential *potential) {
    return ((const Remote *)potential)->crew->facts;
}

RemoteSeconds remote_seconds(const Potential *potential) {
    return ((const Remote *)potential)->crew->seconds;
}
