#include "chem/periodic_pairs.h"

#include "chem/units.h"

/* A liquid has some ten atoms in a bin of this width, and tleap's gap between images is narrower.
 */
#define BIN_WIDTH (5.0 * BOHR_PER_ANGSTROM)
#define FULL_SHARE 0.97

typedef struct {
    int atom;
    Vec image;
} Copy;

static Vec whole_part(Vec v) {
    return (Vec){floor(v.x), floor(v.y), floor(v.z)};
}

static bool borders_on_box(const PeriodicBox *box, Vec fractions, double reach) {
    return fabs(fractions.x - 0.5) <= 0.5 + reach * vec_norm(box->duals[0]) &&
           fabs(fractions.y - 0.5) <= 0.5 + reach * vec_norm(box->duals[1]) &&
           fabs(fractions.z - 0.5) <= 0.5 + reach * vec_norm(box->duals[2]);
}

/* The atoms wrapped into the box, which are the first *n_inside, and then their images near it. */
static GArray *list_copies(const Structure *structure, const PeriodicBox *box, const bool *mask,
                           double reach, int *n_inside) {
    GArray *copies = g_array_new(FALSE, FALSE, sizeof(Copy));
    for (int i = 0; i < N_ADJACENT_IMAGES; i++) {
        for (int atom = 0; atom < structure->n_atoms; atom++) {
            Vec fractions = box_fractions(box, vec_at(structure->x, atom));
            Copy copy = {atom, vec_sub(adjacent_image(i), whole_part(fractions))};
            if (mask[atom] && borders_on_box(box, vec_add(fractions, copy.image), reach))
                g_array_append_val(copies, copy);
        }
        if (i == 0)
            *n_inside = (int)copies->len;
    }
    return copies;
}

GArray *periodic_pairs(const Structure *structure, const PeriodicBox *box, const bool *mask,
                       double reach) {
    int n_inside = 0;
    g_autoptr(GArray) list = list_copies(structure, box, mask, reach, &n_inside);
    const Copy *copies = (const Copy *)list->data;
    g_autoptr(Structure) padded = structure_new((int)list->len);
    for (int i = 0; i < padded->n_atoms; i++)
        vec_put(padded->x, i,
                vec_add(vec_at(structure->x, copies[i].atom), box_vector(box, copies[i].image)));
    g_autoptr(GArray) close = structure_close_pairs(padded, reach);
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(PeriodicPair));
    for (guint i = 0; i < close->len; i++) {
        Edge edge = g_array_index(close, Edge, i);
        PeriodicPair pair = {copies[edge.a].atom, copies[edge.b].atom,
                             vec_sub(copies[edge.b].image, copies[edge.a].image),
                             atom_distance(padded->x, edge.a, edge.b)};
        if (edge.a < n_inside && pair.a < pair.b) /* one across a face is found from both sides */
            g_array_append_val(pairs, pair);
    }
    return pairs;
}

static size_t bin_along(double fraction, double n_bins) {
    return (size_t)fmin((fraction - floor(fraction)) * n_bins, n_bins - 1);
}

bool box_is_full(const Structure *structure, const PeriodicBox *box) {
    double n_bins[3];
    for (int i = 0; i < 3; i++)
        n_bins[i] = floor(1 / (vec_norm(box->duals[i]) * BIN_WIDTH));
    double total = n_bins[0] * n_bins[1] * n_bins[2];
    if (total > structure->n_atoms)
        return false;
    g_autofree bool *taken = g_new0(bool, (size_t)total);
    int n_taken = 0;
    for (int atom = 0; atom < structure->n_atoms; atom++) {
        Vec fractions = box_fractions(box, vec_at(structure->x, atom));
        size_t row = bin_along(fractions.x, n_bins[0]) * (size_t)n_bins[1] +
                     bin_along(fractions.y, n_bins[1]);
        size_t bin = row * (size_t)n_bins[2] + bin_along(fractions.z, n_bins[2]);
        n_taken += !taken[bin];
        taken[bin] = true;
    }
    return n_taken >= FULL_SHARE * total;
}
