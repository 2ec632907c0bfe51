#include "qmmm/gradient_correction.h"

enum { MOST_KEPT = 256 }; /* more than any path has images */

struct Remainders {
    int n_atoms;
    GMutex lock;
    GQueue kept; /* newest first */
};

static guint key_of(int n_atoms, const double *x) {
    g_autoptr(GBytes) bytes = g_bytes_new_static(x, 3 * (size_t)n_atoms * sizeof *x);
    return g_bytes_hash(bytes);
}

Remainder *remainder_new(const Potential *potential, const double *x, const double *gradient,
                         double *core_charges) {
    g_autoptr(GArray) pulled = g_array_new(FALSE, FALSE, sizeof(int));
    for (int atom = 0; atom < potential->n_atoms; atom++)
        if (!potential->core[atom] && vec_norm(vec_at(gradient, atom)) > 0)
            g_array_append_val(pulled, atom);
    Remainder *remainder = g_atomic_rc_box_new0(Remainder);
    remainder->key = key_of(potential->n_atoms, x);
    remainder->n_pulled = (int)pulled->len;
    remainder->slopes = g_new(double, 3 * (size_t)pulled->len);
    remainder->pulled = g_array_steal(pulled, NULL);
    remainder->core_charges = core_charges;
    for (int i = 0; i < remainder->n_pulled; i++) {
        Vec slope = vec_at(gradient, remainder->pulled[i]);
        vec_put(remainder->slopes, i, slope);
        remainder->offset -= vec_dot(slope, vec_at(x, remainder->pulled[i]));
    }
    return remainder;
}

static void clear(void *box) {
    Remainder *remainder = box;
    g_free(remainder->pulled);
    g_free(remainder->slopes);
    g_free(remainder->core_charges);
}

void remainder_release(Remainder *remainder) {
    if (remainder)
        g_atomic_rc_box_release_full(remainder, clear);
}

void remainder_add(const Remainder *remainder, Point *point) {
    double energy = remainder->offset;
    for (int i = 0; i < remainder->n_pulled; i++) {
        energy += vec_dot(vec_at(remainder->slopes, i), vec_at(point->x, remainder->pulled[i]));
        vec_accumulate(point->gradient, remainder->pulled[i], 1, vec_at(remainder->slopes, i));
    }
    point->energy += energy;
}

Remainders *remainders_new(int n_atoms) {
    Remainders *store = g_new0(Remainders, 1);
    store->n_atoms = n_atoms;
    g_mutex_init(&store->lock);
    return store;
}

void remainders_free(Remainders *store) {
    g_queue_clear_full(&store->kept, (GDestroyNotify)remainder_release);
    g_mutex_clear(&store->lock);
    g_free(store);
}

void remainders_keep(Remainders *store, Remainder *remainder) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&store->lock);
    g_queue_push_head(&store->kept, g_atomic_rc_box_acquire(remainder));
    if (store->kept.length > MOST_KEPT)
        remainder_release(g_queue_pop_tail(&store->kept));
}

void remainders_recall(Remainders *store, const double *x, Remainder **current) {
    guint key = key_of(store->n_atoms, x);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&store->lock);
    for (GList *link = store->kept.head; link; link = link->next) {
        Remainder *found = link->data;
        if (found->key != key)
            continue;
        remainder_release(*current);
        *current = g_atomic_rc_box_acquire(found);
        g_queue_unlink(&store->kept, link); /* an image that waits its turn stays */
        g_queue_push_head_link(&store->kept, link);
        return;
    }
}
