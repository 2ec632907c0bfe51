#include "workflow/pmf/replicas.h"

#include "math/random.h"
#include "workflow/pmf/placement.h"

GPtrArray *replicas_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

static GPtrArray *add_replica(GPtrArray *replicas) {
    GPtrArray *windows = g_ptr_array_new_with_free_func((GDestroyNotify)window_free);
    g_ptr_array_add(replicas, windows);
    return windows;
}

/* A copy that borrows all but its seed. */
static Umbrella umbrella_of(const Umbrella *umbrella, guint replica) {
    Umbrella own = *umbrella;
    own.replica = (int)replica;
    own.seed = random_stream(umbrella->seed, replica).state;
    return own;
}

void replicas_archive(Archive *archive, const Umbrella *umbrella, GPtrArray *replicas) {
    guint n_replicas = archive_count(archive, replicas->len);
    for (guint replica = 0; replica < n_replicas && !archive->broken; replica++) {
        Umbrella own = umbrella_of(umbrella, replica);
        GPtrArray *windows = archive->reading ? add_replica(replicas) : replicas->pdata[replica];
        guint count = archive_count(archive, windows->len);
        for (guint i = 0; i < count; i++) {
            if (archive->reading)
                g_ptr_array_add(windows, window_new(&own, (int)i, 0, 0, (MdState){0}, 0));
            window_archive(archive, &own, windows->pdata[i]);
        }
    }
}

GPtrArray *replicas_windows(const GPtrArray *replicas) {
    GPtrArray *windows = g_ptr_array_new();
    for (guint i = 0; i < replicas->len; i++)
        g_ptr_array_extend(windows, replicas->pdata[i], NULL, NULL);
    return windows;
}

bool replicas_begin_another(const Umbrella *umbrella, const Frames *path, const double *top,
                            GPtrArray *replicas, Error *error) {
    Umbrella own = umbrella_of(umbrella, replicas->len);
    return placement_begin(&own, path, top, add_replica(replicas), error);
}

bool replicas_extend(const Umbrella *umbrella, GPtrArray *replicas) {
    bool any = false;
    for (guint i = 0; i < replicas->len; i++) {
        Umbrella own = umbrella_of(umbrella, i);
        any |= placement_extend(&own, replicas->pdata[i]);
    }
    return any;
}
