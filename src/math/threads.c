/* Each item has a thread of its own, and so an OpenMP pool of its own. Nested OpenMP regions would
 * start their threads anew every time. */
#include "math/threads.h"

#include "base/call_context.h"

#include <omp.h>
#include <stdatomic.h>

typedef struct {
    WorkItem work;
    void *context;
    int index, n_threads;
    CallContext *call;
    GThread *thread; /* but for the first, which the caller runs */
    bool ok;
    Error error;
} RunningItem;

int threads_available(void) {
    return omp_in_parallel() ? 1 : omp_get_max_threads();
}

void threads_use_one(void) {
    omp_set_num_threads(1);
}

static void *run_item(void *data) {
    RunningItem *item = data;
    WITHIN_CALL(item->call);
    int before = omp_get_max_threads();
    omp_set_num_threads(item->n_threads);
    item->ok = item->work(item->index, item->context, &item->error);
    omp_set_num_threads(before);
    return NULL;
}

static bool run_together(int first, int count, WorkItem work, void *context, Error *error) {
    int n_threads = threads_available();
    g_autofree RunningItem *items = g_new(RunningItem, count);
    for (int i = count - 1; i >= 0; i--) {
        items[i] = (RunningItem){work, context, first + i, (n_threads + i) / count,
                                 .call = call_context()};
        if (i > 0)
            items[i].thread = g_thread_new(NULL, run_item, &items[i]);
        else
            run_item(&items[i]);
    }
    bool ok = true;
    for (int i = count - 1; i >= 0; i--) {
        if (i > 0)
            g_thread_join(items[i].thread);
        if (!items[i].ok)
            *error = items[i].error;
        ok &= items[i].ok;
    }
    return ok;
}

bool threads_side_by_side(int n_items, int most_at_once, WorkItem work, void *context,
                          Error *error) {
    int width = MAX(MIN(most_at_once, threads_available()), 1);
    for (int first = 0; first < n_items; first += width)
        if (!run_together(first, MIN(width, n_items - first), work, context, error))
            return false;
    return true;
}

typedef struct {
    ListedWork work;
    void *context;
    int n_items;
    atomic_int next;
    atomic_int n_failed;
    Error *error;
} WorkList;

static bool take_items(int worker, void *context, Error *own) {
    WorkList *list = context;
    for (int index = list->next++; index < list->n_items && !list->n_failed; index = list->next++)
        if (!list->work(index, worker, list->context, own) && list->n_failed++ == 0)
            *list->error = *own;
    return true;
}

bool threads_work_list(int n_items, int most_at_once, ListedWork work, void *context,
                       Error *error) {
    WorkList list = {work, context, n_items, .error = error};
    int n_workers = MIN(n_items, MAX(MIN(most_at_once, threads_available()), 1));
    return (!n_workers || run_together(0, n_workers, take_items, &list, error)) && !list.n_failed;
}
