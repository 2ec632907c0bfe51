#include "qmmm/embedding_charges.h"

#include "chem/extra_points.h"

typedef struct {
    const Topology *topology;
    const QmRegion *region;
    Graph *bonds;
    bool *in_qm, *is_m1;
    bool *chosen;
    double *charges; /* by atom */
} Boundary;

static bool *mark_model(const Topology *topology, const QmRegion *region) {
    bool *mask = qm_region_mask(region, topology->n_atoms);
    const GArray *points = topology->names->extra_points;
    for (guint i = 0; i < extra_points_count(points); i++) {
        const ExtraPoint *point = &g_array_index(points, ExtraPoint, i);
        mask[point->atom] = mask[point->parents[0]];
    }
    return mask;
}

/* The atoms of `allowed` that bonds lead to from `start`, itself first. */
static GArray *reach(const Graph *bonds, int start, const bool *allowed) {
    g_autofree bool *seen = g_new0(bool, bonds->n_nodes);
    GArray *atoms = g_array_append_val(g_array_new(FALSE, FALSE, sizeof(int)), start);
    seen[start] = true;
    for (guint next = 0; next < atoms->len; next++) {
        int atom = g_array_index(atoms, int, next);
        for (int i = 0; i < graph_degree(bonds, atom); i++) {
            int other = graph_neighbours(bonds, atom)[i];
            if (allowed[other] && !seen[other])
                g_array_append_val(atoms, other);
            seen[other] = true;
        }
    }
    return atoms;
}

/* This link's share of the fraction of a charge that the topology puts on its QM fragment. */
static double imbalance(const Boundary *boundary, const LinkAtom *link) {
    g_autoptr(GArray) fragment = reach(boundary->bonds, link->q1, boundary->in_qm);
    double charge = 0;
    int n_cuts = 0;
    for (guint i = 0; i < fragment->len; i++) {
        int atom = g_array_index(fragment, int, i);
        charge += boundary->charges[atom];
        for (int k = 0; k < boundary->region->n_links; k++)
            n_cuts += boundary->region->links[k].q1 == atom;
    }
    return (charge - round(charge)) / n_cuts;
}

static void list_m2(const Boundary *boundary, int m1, GArray *m2) {
    for (int i = 0; i < graph_degree(boundary->bonds, m1); i++) {
        int atom = graph_neighbours(boundary->bonds, m1)[i];
        if (!boundary->in_qm[atom] && !boundary->is_m1[atom])
            g_array_append_val(m2, atom);
    }
}

/* An M1 whose MM neighbours are all M1 atoms passes its charge through them. One without MM
 * neighbours loses it. */
static void redistribute(Boundary *boundary, int m1) {
    g_autoptr(GArray) m1_atoms = reach(boundary->bonds, m1, boundary->is_m1);
    g_autoptr(GArray) m2 = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = 0; i < m1_atoms->len && !m2->len; i++)
        list_m2(boundary, g_array_index(m1_atoms, int, i), m2);
    for (guint i = 0; i < m2->len; i++) {
        boundary->charges[g_array_index(m2, int, i)] += boundary->charges[m1] / m2->len;
        boundary->chosen[g_array_index(m2, int, i)] = true;
    }
    boundary->charges[m1] = 0;
    boundary->chosen[m1] = true;
}

/* At the boundary, an extra point's charge counts as its owner's. */
static void gather_points(Boundary *boundary) {
    const GArray *points = boundary->topology->names->extra_points;
    for (guint i = 0; i < extra_points_count(points); i++) {
        const ExtraPoint *point = &g_array_index(points, ExtraPoint, i);
        int owner = point->parents[0];
        if (boundary->in_qm[owner] || boundary->is_m1[owner]) {
            boundary->charges[owner] += boundary->charges[point->atom];
            boundary->charges[point->atom] = 0;
        }
    }
}

static void shift_charges(Boundary *boundary) {
    const LinkAtom *end = boundary->region->links + boundary->region->n_links;
    for (const LinkAtom *link = boundary->region->links; link < end; link++)
        boundary->is_m1[link->m1] = true;
    gather_points(boundary);
    for (const LinkAtom *link = boundary->region->links; link < end; link++)
        boundary->charges[link->m1] += imbalance(boundary, link);
    for (const LinkAtom *link = boundary->region->links; link < end; link++)
        redistribute(boundary, link->m1);
}

static bool is_wanted(const Boundary *boundary, const double *x, double cutoff, int atom) {
    for (int i = 0; boundary->topology->names->atoms[atom].number && i < boundary->region->n_real;
         i++)
        if (atom_distance(x, atom, boundary->region->real[i]) <= cutoff)
            return true;
    return boundary->chosen[atom] || isinf(cutoff);
}

EmbeddingCharges *embedding_charges_new(const Topology *topology, const QmRegion *region,
                                        const double *x, double cutoff) {
    size_t n = (size_t)topology->n_atoms;
    EmbeddingCharges *set = g_atomic_rc_box_new(EmbeddingCharges);
    *set = (EmbeddingCharges){0, g_new(int, n), g_new(double, n), g_new(int, n),
                              mark_model(topology, region)};
    g_autoptr(Graph) bonds = topology_bonds(topology);
    g_autofree bool *masks = g_new0(bool, 2 * n);
    g_autofree double *charges = g_memdup2(topology->charge, n * sizeof *charges);
    Boundary boundary = {topology, region, bonds, set->in_qm, masks, masks + n, charges};
    shift_charges(&boundary);
    for (int first = 0, end = 0; first < topology->n_atoms; first = end) {
        end = structure_residue_end(topology->names, first);
        bool wanted = false;
        for (int atom = first; atom < end && !wanted; atom++)
            wanted = is_wanted(&boundary, x, cutoff, atom);
        for (int atom = first; atom < end && wanted; atom++)
            if (!set->in_qm[atom]) {
                set->atoms[set->size] = atom;
                set->numbers[set->size] = topology->names->atoms[atom].number;
                set->charges[set->size++] = charges[atom];
            }
    }
    return set;
}

static void clear_charges(void *box) {
    EmbeddingCharges *set = box;
    g_free(set->atoms);
    g_free(set->charges);
    g_free(set->numbers);
    g_free(set->in_qm);
}

void embedding_charges_free(EmbeddingCharges *set) {
    if (set)
        g_atomic_rc_box_release_full(set, clear_charges);
}

double *embedding_charges_settle(const Topology *topology, const double *x) {
    double *settled = g_memdup2(x, 3 * (size_t)topology->n_atoms * sizeof *x);
    extra_points_place(topology->names->extra_points, settled);
    return settled;
}

void embedding_charges_place(const EmbeddingCharges *set, const QmRegion *region, const double *x,
                             double *model_x) {
    qm_region_place(region, x, model_x);
    for (int i = 0; i < set->size; i++)
        vec_put(model_x, qm_region_size(region) + i, vec_at(x, set->atoms[i]));
}
