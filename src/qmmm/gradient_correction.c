#include "qmmm/gradient_correction.h"

#include <math.h>

#define REACH 1.0 /* bohr; what is missed is of short range */

enum { MOST_KEPT = 256 }; /* more than any path has images */

struct CorrectionCache {
    int n_atoms;
    GMutex lock;
    GQueue kept; /* newest first */
};

static guint key_of(int n_atoms, const double *x) {
    g_autoptr(GBytes) bytes = g_bytes_new_static(x, 3 * (size_t)n_atoms * sizeof *x);
    return g_bytes_hash(bytes);
}

GradientCorrection *gradient_correction_new(const Potential *potential, const double *x,
                                            const double *gradient, double *core_charges) {
    g_autoptr(GArray) pulled = g_array_new(FALSE, FALSE, sizeof(int));
    for (int atom = 0; atom < potential->n_atoms; atom++)
        if (!potential->core[atom] && vec_norm(vec_at(gradient, atom)) > 0)
            g_array_append_val(pulled, atom);
    GradientCorrection *correction = g_atomic_rc_box_new0(GradientCorrection);
    correction->key = key_of(potential->n_atoms, x);
    correction->n_pulled = (int)pulled->len;
    correction->slopes = g_new(double, 3 * (size_t)pulled->len);
    correction->origins = g_new(double, 3 * (size_t)pulled->len);
    correction->pulled = g_array_steal(pulled, NULL);
    correction->core_charges = core_charges;
    for (int i = 0; i < correction->n_pulled; i++) {
        vec_put(correction->slopes, i, vec_at(gradient, correction->pulled[i]));
        vec_put(correction->origins, i, vec_at(x, correction->pulled[i]));
    }
    return correction;
}

static void clear(void *box) {
    GradientCorrection *correction = box;
    g_free(correction->pulled);
    g_free(correction->slopes);
    g_free(correction->origins);
    g_free(correction->core_charges);
}

void gradient_correction_release(GradientCorrection *correction) {
    if (correction)
        g_atomic_rc_box_release_full(correction, clear);
}

void gradient_correction_add(const GradientCorrection *correction, Point *point) {
    double energy = 0;
    for (int i = 0; i < correction->n_pulled; i++) {
        int atom = correction->pulled[i];
        Vec slope = vec_at(correction->slopes, i);
        Vec shift = vec_sub(vec_at(point->x, atom), vec_at(correction->origins, i));
        double damping = REACH / sqrt(REACH * REACH + vec_dot(shift, shift));
        double own = damping * vec_dot(slope, shift);
        energy += own;
        vec_accumulate(point->gradient, atom, damping, slope);
        vec_accumulate(point->gradient, atom, -own * damping * damping / (REACH * REACH), shift);
    }
    point->energy += energy;
}

CorrectionCache *correction_cache_new(int n_atoms) {
    CorrectionCache *store = g_new0(CorrectionCache, 1);
    store->n_atoms = n_atoms;
    g_mutex_init(&store->lock);
    return store;
}

void correction_cache_free(CorrectionCache *store) {
    g_queue_clear_full(&store->kept, (GDestroyNotify)gradient_correction_release);
    g_mutex_clear(&store->lock);
    g_free(store);
}

void correction_cache_keep(CorrectionCache *store, GradientCorrection *correction) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&store->lock);
    g_queue_push_head(&store->kept, g_atomic_rc_box_acquire(correction));
    if (store->kept.length > MOST_KEPT)
        gradient_correction_release(g_queue_pop_tail(&store->kept));
}

bool correction_cache_recall(CorrectionCache *store, const double *x,
                             GradientCorrection **current) {
    guint key = key_of(store->n_atoms, x);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&store->lock);
    for (GList *link = store->kept.head; link; link = link->next) {
        GradientCorrection *found = link->data;
        if (found->key != key)
            continue;
        gradient_correction_release(*current);
        *current = g_atomic_rc_box_acquire(found);
        g_queue_unlink(&store->kept, link); /* an image that waits its turn stays */
        g_queue_push_head_link(&store->kept, link);
        return true;
    }
    return false;
}
