#include "qmmm/embedding_charges.h"

#include "chem/extra_points.h"

typedef struct {
    const Topology *topology;
    const QmRegion *model;
    Graph *bonds;
    bool *in_qm, *is_host;
    bool *chosen;
    double *charges; /* by atom */
} Boundary;

static bool *mark_model(const Topology *topology, const QmRegion *model) {
    bool *mask = g_new0(bool, topology->n_atoms);
    for (int i = 0; i < model->n_real; i++)
        mask[model->real[i]] = true;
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

/* This link's share of the fraction of a charge that the topology puts on its ML fragment. */
static double imbalance(const Boundary *boundary, const LinkAtom *link) {
    g_autoptr(GArray) fragment = reach(boundary->bonds, link->q1, boundary->in_qm);
    double charge = 0;
    int n_cuts = 0;
    for (guint i = 0; i < fragment->len; i++) {
        int atom = g_array_index(fragment, int, i);
        charge += boundary->charges[atom];
        for (int k = 0; k < boundary->model->n_links; k++)
            n_cuts += boundary->model->links[k].q1 == atom;
    }
    return (charge - round(charge)) / n_cuts;
}

static void list_heirs(const Boundary *boundary, int host, GArray *heirs) {
    for (int i = 0; i < graph_degree(boundary->bonds, host); i++) {
        int atom = graph_neighbours(boundary->bonds, host)[i];
        if (!boundary->in_qm[atom] && !boundary->is_host[atom])
            g_array_append_val(heirs, atom);
    }
}

/* A host whose MM neighbours are all hosts passes its charge through them. One without MM
 * neighbours loses it. */
static void bequeath(Boundary *boundary, int host) {
    g_autoptr(GArray) hosts = reach(boundary->bonds, host, boundary->is_host);
    g_autoptr(GArray) heirs = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = 0; i < hosts->len && !heirs->len; i++)
        list_heirs(boundary, g_array_index(hosts, int, i), heirs);
    for (guint i = 0; i < heirs->len; i++) {
        boundary->charges[g_array_index(heirs, int, i)] += boundary->charges[host] / heirs->len;
        boundary->chosen[g_array_index(heirs, int, i)] = true;
    }
    boundary->charges[host] = 0;
    boundary->chosen[host] = true;
}

/* At the boundary, an extra point's charge counts as its owner's. */
static void gather_points(Boundary *boundary) {
    const GArray *points = boundary->topology->names->extra_points;
    for (guint i = 0; i < extra_points_count(points); i++) {
        const ExtraPoint *point = &g_array_index(points, ExtraPoint, i);
        int owner = point->parents[0];
        if (boundary->in_qm[owner] || boundary->is_host[owner]) {
            boundary->charges[owner] += boundary->charges[point->atom];
            boundary->charges[point->atom] = 0;
        }
    }
}

static void shift_charges(Boundary *boundary) {
    const LinkAtom *end = boundary->model->links + boundary->model->n_links;
    for (const LinkAtom *link = boundary->model->links; link < end; link++)
        boundary->is_host[link->m1] = true;
    gather_points(boundary);
    for (const LinkAtom *link = boundary->model->links; link < end; link++)
        boundary->charges[link->m1] += imbalance(boundary, link);
    for (const LinkAtom *link = boundary->model->links; link < end; link++)
        bequeath(boundary, link->m1);
}

static bool is_wanted(const Boundary *boundary, const double *x, double cutoff, int atom) {
    for (int i = 0; boundary->topology->names->atoms[atom].number && i < boundary->model->n_real;
         i++)
        if (atom_distance(x, atom, boundary->model->real[i]) <= cutoff)
            return true;
    return boundary->chosen[atom];
}

EmbeddingCharges *embedding_charges_new(const Topology *topology, const QmRegion *model,
                                        const double *x, double cutoff) {
    size_t n = (size_t)topology->n_atoms;
    EmbeddingCharges *set = g_new(EmbeddingCharges, 1);
    *set = (EmbeddingCharges){0, g_new(int, n), g_new(double, n), mark_model(topology, model)};
    g_autoptr(Graph) bonds = topology_bonds(topology);
    g_autofree bool *masks = g_new0(bool, 2 * n);
    g_autofree double *charges = g_memdup2(topology->charge, n * sizeof *charges);
    Boundary boundary = {topology, model, bonds, set->in_qm, masks, masks + n, charges};
    shift_charges(&boundary);
    for (int first = 0, end = 0; first < topology->n_atoms; first = end) {
        end = structure_residue_end(topology->names, first);
        bool wanted = false;
        for (int atom = first; atom < end && !wanted; atom++)
            wanted = is_wanted(&boundary, x, cutoff, atom);
        for (int atom = first; atom < end && wanted; atom++)
            if (!set->in_qm[atom]) {
                set->atoms[set->size] = atom;
                set->charges[set->size++] = charges[atom];
            }
    }
    return set;
}

void embedding_charges_free(EmbeddingCharges *set) {
    if (!set)
        return;
    g_free(set->atoms);
    g_free(set->charges);
    g_free(set->in_qm);
    g_free(set);
}

double *embedding_charges_settle(const Topology *topology, const double *x) {
    double *settled = g_memdup2(x, 3 * (size_t)topology->n_atoms * sizeof *x);
    extra_points_place(topology->names->extra_points, settled);
    return settled;
}

void embedding_charges_place(const EmbeddingCharges *set, const QmRegion *model, const double *x,
                             double *model_x) {
    qm_region_place(model, x, model_x);
    for (int i = 0; i < set->size; i++)
        vec_put(model_x, qm_region_size(model) + i, vec_at(x, set->atoms[i]));
}
