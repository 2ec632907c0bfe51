/* Atoms that were built are first turned, and then minimised where that may not be enough. The
 * input's atoms move only if a clash with a built one is left. */
#include "prep/topology/steps.h"

#include "chem/element.h"
#include "math/lbfgs.h"
#include "mm/force_field.h"
#include "prep/torsion_search.h"

#include <string.h>

#define BENT (15 * G_PI / 180)
#define SURROUNDINGS (7 * BOHR_PER_ANGSTROM)

enum { N_ROUNDS = 3, N_RESTARTS = 60, MOST_STEPS = 600 };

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

/* Whole residues, so that their charges stay whole. */
static bool *surroundings_of(const Structure *built, const bool *movable) {
    bool *near = g_new0(bool, built->n_atoms);
    for (int a = 0; a < built->n_atoms; a++)
        for (int b = 0; movable[a] && b < built->n_atoms; b++)
            near[b] = near[b] || atom_distance(built->x, a, b) < SURROUNDINGS;
    for (int start = 0, end = 0; start < built->n_atoms; start = end) {
        end = structure_residue_end(built, start);
        if (memchr(near + start, true, (size_t)(end - start)))
            memset(near + start, true, (size_t)(end - start));
    }
    return near;
}

typedef struct {
    ForceField *field;
    GArray *atoms; /* the movable ones, whose positions are the variables */
    double *x, *gradient;
} Relaxer;

static double energy_of(const double *variables, double *gradient, void *context) {
    Relaxer *relaxer = context;
    for (int i = 0; i < (int)relaxer->atoms->len; i++)
        vec_put(relaxer->x, g_array_index(relaxer->atoms, int, i), vec_at(variables, i));
    double energy = force_field_evaluate(relaxer->field, relaxer->x, relaxer->gradient);
    for (int i = 0; i < (int)relaxer->atoms->len; i++)
        vec_put(gradient, i, vec_at(relaxer->gradient, g_array_index(relaxer->atoms, int, i)));
    return energy;
}

static void minimise(const Topology *topology, const bool *movable, Structure *built) {
    g_autoptr(GArray) atoms = g_array_new(FALSE, FALSE, sizeof(int));
    for (int atom = 0; atom < built->n_atoms; atom++)
        if (movable[atom])
            g_array_append_val(atoms, atom);
    if (!atoms->len)
        return;
    g_autofree bool *near = surroundings_of(built, movable);
    g_autofree double *gradient = g_new0(double, 3 * (size_t)built->n_atoms);
    g_autofree double *variables = g_new0(double, 3 * (size_t)atoms->len);
    g_autofree double *unused = g_new0(double, 3 * (size_t)atoms->len);
    g_autoptr(ForceField) field = force_field_new(
        &(ForceFieldOptions){.topology = topology, .only = near, .movable = movable});
    g_autoptr(Lbfgs) lbfgs = lbfgs_new(3 * (size_t)atoms->len);
    Relaxer relaxer = {field, atoms, built->x, gradient};
    LbfgsOptions options = {.function = energy_of,
                            .context = &relaxer,
                            .force_limit = 2e-3,
                            .step_limit = 0.1,
                            .max_displacement = 1,
                            .max_steps = MOST_STEPS};
    for (int i = 0; i < (int)atoms->len; i++)
        vec_put(variables, i, vec_at(built->x, g_array_index(atoms, int, i)));
    for (int i = 0, n_steps = 2; i < N_RESTARTS && n_steps > 1 && options.max_steps > 0; i++) {
        n_steps = lbfgs_minimise(lbfgs, &options, variables);
        options.max_steps -= n_steps;
    }
    energy_of(variables, unused, &relaxer);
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
        minimise(topology, movable, built);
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
    torsion_search(topology, added, built->x);
    free_contacts(topology, bonds, added, built, movable);
    free_bent(topology, added, built->x, movable);
    minimise(topology, movable, built);
    make_way(topology, bonds, added, built);
    warn_of_moves(build, added, before, built);
}
