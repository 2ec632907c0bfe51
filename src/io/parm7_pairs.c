/* The pairs that are not plain. An extra point has its owner's exclusions and 1-4 partners, as in
 * Amber, whatever the file lists for it. */
#include "io/parm7_parts.h"

#include "chem/extra_points.h"

enum { MOST_POINTS_ON_ATOM = 8, MOST_SCALED_PAIRS = 5000000 };

/* Joins each real atom to itself and to its extra points. */
static Graph *families_of(const Topology *topology) {
    const GArray *points = topology->names->extra_points;
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (Edge self = {0, 0}; self.a < topology->n_atoms; self.b = ++self.a)
        if (topology->names->atoms[self.a].number)
            g_array_append_val(edges, self);
    for (guint i = 0; i < points->len; i++) {
        const ExtraPoint *point = &g_array_index(points, ExtraPoint, i);
        Edge edge = {point->parents[0], point->atom};
        g_array_append_val(edges, edge);
    }
    return graph_new(topology->n_atoms, edges);
}

/* Appends the pairs between the families of two real atoms. */
static void add_family_pairs(const Topology *topology, const Graph *families, Edge owners,
                             GArray *edges) {
    if (!topology->names->atoms[owners.a].number || !topology->names->atoms[owners.b].number)
        return;
    for (int i = 0; i < graph_degree(families, owners.a); i++)
        for (int j = 0; j < graph_degree(families, owners.b); j++) {
            Edge edge = {graph_neighbours(families, owners.a)[i],
                         graph_neighbours(families, owners.b)[j]};
            if (edge.a != edge.b)
                g_array_append_val(edges, edge);
        }
}

static bool read_exclusions(Parm7 *file, const Graph *families, GArray *edges) {
    Sections *sections = file->sections;
    const Topology *topology = file->topology;
    int n_listed = file->pointers[NNB];
    const int *counts = section_ints(sections, "NUMBER_EXCLUDED_ATOMS", (size_t)topology->n_atoms);
    const int *listed = section_ints(sections, "EXCLUDED_ATOMS_LIST", (size_t)n_listed);
    if (!listed)
        return false;
    for (int atom = 0, used = 0; atom < topology->n_atoms; atom++) {
        if (counts[atom] < 0 || counts[atom] > n_listed - used)
            return section_fail(sections, "NUMBER_EXCLUDED_ATOMS",
                                "it overruns the list at atom %d", atom + 1);
        add_family_pairs(topology, families, (Edge){atom, atom}, edges);
        for (int end = used + counts[atom]; used < end; used++) {
            if (listed[used] < 0 || listed[used] > topology->n_atoms)
                return section_fail(sections, "EXCLUDED_ATOMS_LIST", "entry %d is out of range",
                                    used + 1);
            if (listed[used] > 0) /* 0 stands in for an empty list */
                add_family_pairs(topology, families, (Edge){atom, listed[used] - 1}, edges);
        }
    }
    return true;
}

/* The pair's plain Coulomb and Lennard-Jones terms, each times a factor. */
static void add_scaled(Topology *topology, TermKind kind, Edge pair, double coulomb, double lj) {
    size_t types =
        (size_t)topology->type[pair.a] * (size_t)topology->n_types + (size_t)topology->type[pair.b];
    Term term = {.atoms = {pair.a, pair.b},
                 .pair = {COULOMB * topology->charge[pair.a] * topology->charge[pair.b] * coulomb,
                          topology->lj_a[types] * lj, topology->lj_b[types] * lj, 0}};
    g_array_append_val(topology->terms[kind], term);
}

static double factor_between(const Parm7 *file, int first_group, int second_group) {
    return file
        ->factors[(size_t)(first_group - 1) * (size_t)file->n_groups + (size_t)(second_group - 1)];
}

static void add_one_fours(Parm7 *file, const Graph *families, GArray *excluded) {
    for (guint i = 0; i < file->one_fours->len; i++) {
        const OneFour *given = &g_array_index(file->one_fours, OneFour, i);
        guint next = excluded->len;
        add_family_pairs(file->topology, families, given->ends, excluded);
        for (; next < excluded->len; next++) {
            Edge pair = g_array_index(excluded, Edge, next);
            double factor =
                file->n_groups ? factor_between(file, file->group[pair.a], file->group[pair.b]) : 1;
            add_scaled(file->topology, TERM_PAIR14, pair, factor / given->scee,
                       factor / given->scnb);
        }
    }
}

/* Nodes below n_groups stand for the groups, and are joined to n_groups + each of their atoms. */
static Graph *members_of(const Parm7 *file) {
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (int atom = 0; atom < file->topology->n_atoms; atom++) {
        Edge edge = {file->group[atom] - 1, file->n_groups + atom};
        g_array_append_val(edges, edge);
    }
    return graph_new(file->n_groups + file->topology->n_atoms, edges);
}

/* The charges and well depths of N copies are divided by N, which is once too often for two atoms
 * of one copy. The factors make up for that. */
static bool add_copy_terms(Parm7 *file) {
    Topology *topology = file->topology;
    g_autoptr(Graph) members = members_of(file);
    for (int atom = 0; atom < topology->n_atoms; atom++)
        for (int group = 0; group < file->n_groups; group++) {
            double excess = factor_between(file, file->group[atom], group + 1) - 1;
            for (int i = 0; excess != 0 && i < graph_degree(members, group); i++) {
                Edge pair = {atom, graph_neighbours(members, group)[i] - file->n_groups};
                if (pair.a < pair.b && !graph_joins(topology->excluded, pair.a, pair.b))
                    add_scaled(topology, TERM_PAIR, pair, excess, excess);
            }
            if (topology->terms[TERM_PAIR]->len > MOST_SCALED_PAIRS)
                return fail(file->error, ERROR_INPUT, "copy a smaller part of the system",
                            "%s has more than %d pairs within LES copies", file->path,
                            MOST_SCALED_PAIRS);
        }
    return true;
}

/* A row has two offsets into the coordinates, and its own number. Excluded pairs have no term. */
static bool add_induction_terms(Parm7 *file) {
    Topology *topology = file->topology;
    size_t count = section_count(file->sections, "LENNARD_JONES_DVALUE");
    const double *values = section_reals(file->sections, "LENNARD_JONES_DVALUE", count);
    const int *rows = section_ints(file->sections, "LENNARD_JONES_DCOEF", 3 * count);
    for (size_t i = 0; rows && i < count; i++) {
        Term term = {.pair.c = values[i] * pow(BOHR_PER_ANGSTROM, 4) / KCAL_PER_HARTREE};
        for (size_t end = 0; end < 2; end++) {
            int offset = rows[3 * i + end];
            if (offset < 0 || offset % 3 != 0 || offset / 3 >= topology->n_atoms)
                return section_fail(file->sections, "LENNARD_JONES_DCOEF",
                                    "entry %zu names an atom that does not exist", i + 1);
            term.atoms[end] = offset / 3;
        }
        if (values[i] != 0 && term.atoms[0] != term.atoms[1] &&
            !graph_joins(topology->excluded, term.atoms[0], term.atoms[1]))
            g_array_append_val(topology->terms[TERM_PAIR], term);
    }
    return rows != NULL;
}

bool parm7_read_pairs(Parm7 *file) {
    Topology *topology = file->topology;
    g_autoptr(Graph) families = families_of(topology);
    for (int atom = 0; atom < topology->n_atoms; atom++)
        if (graph_degree(families, atom) > 1 + MOST_POINTS_ON_ATOM)
            return fail(file->error, ERROR_INPUT, "give it fewer",
                        "%s: %s has more than %d extra points", file->path,
                        atom_label(topology->names, atom).text, MOST_POINTS_ON_ATOM);
    g_autoptr(GArray) excluded = g_array_new(FALSE, FALSE, sizeof(Edge));
    if (!read_exclusions(file, families, excluded))
        return false;
    add_one_fours(file, families, excluded);
    topology->excluded = graph_new(topology->n_atoms, excluded);
    return (!file->n_groups || add_copy_terms(file)) && add_induction_terms(file);
}
