#include "chem/topology.h"

#include "chem/extra_points.h"

#define LARGEST_FRACTION 0.38 /* e */

int term_n_atoms(TermKind kind) {
    static const int counts[N_TERM_KINDS] = {
        [TERM_BOND] = 2, [TERM_ANGLE] = 3, [TERM_TORSION] = 4, [TERM_PAIR14] = 2,
        [TERM_CMAP] = 5, [TERM_PAIR] = 2,  [TERM_TETHER] = 2};
    return counts[kind];
}

Topology *topology_new(void) {
    Topology *topology = g_new0(Topology, 1);
    for (int kind = 0; kind < N_TERM_KINDS; kind++)
        topology->terms[kind] = g_array_new(FALSE, FALSE, sizeof(Term));
    topology->cautions = g_ptr_array_new();
    return topology;
}

void topology_free(Topology *topology) {
    if (!topology)
        return;
    structure_free(topology->names);
    g_free(topology->charge);
    g_free(topology->type);
    g_free(topology->lj_a);
    g_free(topology->lj_b);
    g_free(topology->lj_c);
    g_free(topology->type_names);
    graph_free(topology->excluded);
    for (int kind = 0; kind < N_TERM_KINDS; kind++)
        g_array_unref(topology->terms[kind]);
    for (int i = 0; i < topology->n_maps; i++)
        g_free(topology->maps[i].energy);
    g_free(topology->maps);
    g_ptr_array_unref(topology->cautions);
    g_free(topology);
}

Graph *topology_bonds(const Topology *topology) {
    const GArray *bonds = topology->terms[TERM_BOND];
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (guint i = 0; i < bonds->len; i++)
        g_array_append_vals(edges, g_array_index(bonds, Term, i).atoms, 1);
    return graph_new(topology->n_atoms, edges);
}

/* Takes the fragment of `first` out of `left`, and returns its charge. */
static double take_fragment(const Graph *bonds, const double *charges, int first, bool *left,
                            int *queue) {
    double sum = 0;
    int tail = 0;
    left[queue[tail++] = first] = false;
    for (int head = 0; head < tail; head++) {
        sum += charges[queue[head]];
        for (int i = 0; i < graph_degree(bonds, queue[head]); i++)
            if (left[graph_neighbours(bonds, queue[head])[i]])
                left[queue[tail++] = graph_neighbours(bonds, queue[head])[i]] = false;
    }
    return sum;
}

FormalCharge topology_formal_charge(const Topology *topology, const bool *mask) {
    size_t n = (size_t)topology->n_atoms;
    g_autoptr(Graph) bonds = topology_bonds(topology);
    g_autofree bool *left = g_memdup2(mask, n);
    g_autofree double *charges = g_memdup2(topology->charge, n * sizeof *charges);
    g_autofree int *queue = g_new(int, n);
    const GArray *points = topology->names->extra_points;
    for (guint i = 0; i < extra_points_count(points); i++) {
        const ExtraPoint *point = &g_array_index(points, ExtraPoint, i);
        charges[point->parents[0]] += charges[point->atom];
        left[point->atom] = false;
    }
    FormalCharge formal = {0, true, false};
    for (int atom = 0; atom < topology->n_atoms; atom++) {
        double sum = left[atom] ? take_fragment(bonds, charges, atom, left, queue) : 0;
        formal.charge += (int)lround(CLAMP(sum, -1000, 1000));
        formal.is_sure &= fabs(sum - round(sum)) < LARGEST_FRACTION;
        formal.has_ions |= fabs(sum) > 0.5;
    }
    return formal;
}
