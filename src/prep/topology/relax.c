/* Atoms that were built are first turned, and then minimised where that may not be enough. The
 * input's atoms move only if a clash with a built one is left. */
#include "prep/topology/steps.h"

#include "chem/element.h"
#include "prep/local_minimum.h"
#include "prep/torsion_search.h"

#include <string.h>

#define BENT (15 * G_PI / 180)

enum { N_ROUNDS = 3 };

/* By the number of hydrogens in a pair, in angstrom: closer than any hydrogen bond, and a little
 * above what a calculation takes for a clash. */
static const double tight[] = {2.4, 1.5, 1.4};
static const double clashing[] = {2.1, 1.35, 1.25};

static void mark_with_hydrogens(const Structure *built, const Graph *bonds, int atom, bool *mask) {
    mask[atom] = true;
    for (int i = 0; i < graph_degree(bonds, atom); i++)
        mask[graph_neighbours(bonds, atom)[i]] |=
            built->atoms[graph_neighbours(bonds, atom)[i]].number == HYDROGEN;
}

/* The pairs with a built atom that are closer than `limits`, as a GArray of Edge. */
static GArray *find_contacts(const Topology *topology, const Structure *built, const bool *added,
                             const double *limits) {
    GArray *pairs = structure_close_pairs(built, limits[0] * BOHR_PER_ANGSTROM);
    guint count = 0;
    for (guint i = 0; i < pairs->len; i++) {
        Edge pair = g_array_index(pairs, Edge, i);
        int a = built->atoms[pair.a].number;
        int b = built->atoms[pair.b].number;
        int n_hydrogens = (a == HYDROGEN) + (b == HYDROGEN);
        bool coordinated = !n_hydrogens && (element_is_metal(a) || element_is_metal(b));
        if ((added[pair.a] || added[pair.b]) && a && b && !coordinated &&
            atom_distance(built->x, pair.a, pair.b) < limits[n_hydrogens] * BOHR_PER_ANGSTROM &&
            !graph_joins(topology->excluded, pair.a, pair.b))
            g_array_index(pairs, Edge, count++) = pair;
    }
    return g_array_set_size(pairs, count);
}

/* Frees the atom, or the one that bears it, with its neighbours. */
static void free_around(const Structure *built, const Graph *bonds, int atom, bool *movable) {
    if (built->atoms[atom].number == HYDROGEN && graph_degree(bonds, atom))
        atom = graph_neighbours(bonds, atom)[0];
    if (element_is_metal(built->atoms[atom].number))
        return;
    mark_with_hydrogens(built, bonds, atom, movable);
    for (int i = 0; i < graph_degree(bonds, atom); i++)
        if (!element_is_metal(built->atoms[graph_neighbours(bonds, atom)[i]].number))
            mark_with_hydrogens(built, bonds, graph_neighbours(bonds, atom)[i], movable);
}

/* A water that lies where a missing atom belongs gives way at once. */
static void free_contacts(const Topology *topology, const Graph *bonds, const bool *added,
                          const Structure *built, bool *movable) {
    g_autoptr(GArray) contacts = find_contacts(topology, built, added, tight);
    g_autofree bool *near = g_new0(bool, built->n_atoms);
    for (guint i = 0; i < 2 * contacts->len; i++) {
        Edge pair = g_array_index(contacts, Edge, i / 2);
        int atom = i % 2 ? pair.a : pair.b;
        int other = pair.a + pair.b - atom;
        int bearer = built->atoms[other].number == HYDROGEN && graph_degree(bonds, other)
                         ? graph_neighbours(bonds, other)[0]
                         : other;
        bool gives_way = added[bearer] && words_contain("WAT HOH", built->atoms[atom].residue_name);
        free_around(built, bonds, atom, gives_way ? movable : near);
    }
    for (int atom = 0; atom < built->n_atoms; atom++)
        if (added[atom] && built->atoms[atom].number > HYDROGEN)
            free_around(built, bonds, atom, near);
    for (int atom = 0; atom < built->n_atoms; atom++)
        movable[atom] |= near[atom] && added[atom];
}

/* tleap places a hydrogen by two of its neighbours, whatever the third is like. */
static void free_bent(const Topology *topology, const bool *added, const double *x, bool *movable) {
    for (guint i = 0; i < topology->terms[TERM_ANGLE]->len; i++) {
        const Term *term = &g_array_index(topology->terms[TERM_ANGLE], Term, i);
        Vec unused[3];
        for (int end = 0; end < 3; end += 2)
            movable[term->atoms[end]] |=
                added[term->atoms[end]] &&
                fabs(geometry_bend(x, term->atoms, unused) - term->harmonic.rest) > BENT;
    }
}

static void make_way(const Topology *topology, const Graph *bonds, const bool *added,
                     Structure *built) {
    g_autofree bool *movable = g_new0(bool, built->n_atoms);
    for (int round = 0; round < N_ROUNDS; round++) {
        g_autoptr(GArray) clashes = find_contacts(topology, built, added, clashing);
        if (!clashes->len)
            break;
        for (guint i = 0; i < clashes->len; i++) {
            free_around(built, bonds, g_array_index(clashes, Edge, i).a, movable);
            free_around(built, bonds, g_array_index(clashes, Edge, i).b, movable);
        }
        minimise_locally(topology, movable, built);
    }
}

static void warn_of_moves(const Build *build, const bool *added, const Structure *before,
                          const Structure *built) {
    Examples residues = {0};
    for (int start = 0, end = 0; start < built->n_atoms; start = end) {
        end = structure_residue_end(built, start);
        bool moved = false;
        for (int atom = start; atom < end; atom++)
            moved |= !added[atom] &&
                     vec_norm(vec_sub(vec_at(built->x, atom), vec_at(before->x, atom))) > 0;
        if (moved)
            examples_add(&residues, "%s", residue_label(&built->atoms[start]).text);
    }
    if (residues.count)
        log_warning(build->log,
                    "atoms of the input were moved, to make room for those that were built, in %s",
                    residues.text);
}

void build_relax(const Build *build, const Topology *topology, const bool *added,
                 Structure *built) {
    if (!memchr(added, true, (size_t)built->n_atoms))
        return;
    g_autoptr(Graph) bonds = topology_bonds(topology);
    g_autoptr(Structure) before = structure_slice(built, 0, built->n_atoms);
    g_autofree bool *movable = g_new0(bool, built->n_atoms);
    torsion_search((TorsionScope){topology, added, NULL}, built->x);
    free_contacts(topology, bonds, added, built, movable);
    free_bent(topology, added, built->x, movable);
    minimise_locally(topology, movable, built);
    make_way(topology, bonds, added, built);
    warn_of_moves(build, added, before, built);
}
