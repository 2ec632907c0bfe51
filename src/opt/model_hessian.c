#include "opt/model_hessian.h"

#include "chem/element.h"
#include "chem/graph.h"
#include "chem/primitive.h"

#define BOND_CUTOFF 1.3      /* times the sum of covalent radii */
#define WEAKEST_CONTACT 1e-3 /* hartree / bohr^2 */
#define OUT_OF_PLANE 0.02    /* hartree / radian^2 */

typedef struct {
    const Potential *potential;
    const double *x;
    const Graph *bonds;
    GArray *primitives;
} Guess;

static double covalent_length(const Guess *guess, int a, int b) {
    return element_radius(guess->potential->numbers[a]) +
           element_radius(guess->potential->numbers[b]);
}

/* The length beyond a single bond, in bohr; bounded, so that a clash gives no absurd constant. */
static double excess(const Guess *guess, int a, int b) {
    return fmax(atom_distance(guess->x, a, b) - covalent_length(guess, a, b), -0.8);
}

static Graph *find_bonds(const Guess *guess, const GArray *core) {
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (guint i = 0; i < core->len; i++)
        for (guint j = 0; j < i; j++) {
            Edge edge = {g_array_index(core, int, i), g_array_index(core, int, j)};
            if (atom_distance(guess->x, edge.a, edge.b) <
                BOND_CUTOFF * covalent_length(guess, edge.a, edge.b))
                g_array_append_val(edges, edge);
        }
    return graph_new(guess->potential->n_atoms, edges);
}

static bool share_a_neighbour(const Graph *bonds, int a, int b) {
    for (int i = 0; i < graph_degree(bonds, a); i++)
        if (graph_joins(bonds, graph_neighbours(bonds, a)[i], b))
            return true;
    return false;
}

/* The same decay serves bonds, hydrogen bonds and contacts, and so ties fragments together. */
static void add_stretch(const Guess *guess, int a, int b) {
    double k = 0.3601 * exp(-1.944 * excess(guess, a, b));
    if (k > WEAKEST_CONTACT &&
        (graph_joins(guess->bonds, a, b) || !share_a_neighbour(guess->bonds, a, b)))
        primitives_add_stretch(guess->primitives, (int[]){a, b}, k);
}

static void add_bends(const Guess *guess, int apex) {
    const int *ends = graph_neighbours(guess->bonds, apex);
    int degree = graph_degree(guess->bonds, apex);
    for (int i = 0; i < degree; i++)
        for (int j = 0; j < i; j++) {
            double size =
                covalent_length(guess, apex, ends[i]) * covalent_length(guess, apex, ends[j]);
            double slack = excess(guess, apex, ends[i]) + excess(guess, apex, ends[j]);
            primitives_add_bend(guess->primitives, guess->x, (int[]){ends[i], apex, ends[j]},
                                0.089 + 0.11 * pow(size, 0.42) * exp(-0.44 * slack));
        }
    if (degree == 3)
        primitives_add_torsion(guess->primitives, guess->x,
                               (int[]){ends[0], ends[1], apex, ends[2]}, OUT_OF_PLANE);
}

static void add_torsions(const Guess *guess, int b, int c) {
    const Graph *bonds = guess->bonds;
    double n_others = graph_degree(bonds, b) + graph_degree(bonds, c) - 2;
    double single = covalent_length(guess, b, c);
    double k = 0.0015 + 14 * pow(n_others, 0.57) / pow((single + excess(guess, b, c)) * single, 4) *
                            exp(-2.85 * excess(guess, b, c));
    for (int i = 0; i < graph_degree(bonds, b); i++)
        for (int j = 0; j < graph_degree(bonds, c); j++) {
            int atoms[] = {graph_neighbours(bonds, b)[i], b, c, graph_neighbours(bonds, c)[j]};
            if (atoms[0] != c && atoms[3] != b && atoms[0] != atoms[3])
                primitives_add_torsion(guess->primitives, guess->x, atoms, k);
        }
}

void model_hessian(const Potential *potential, const double *x, bool contacts, GArray *primitives) {
    g_autoptr(GArray) core = g_array_new(FALSE, FALSE, sizeof(int));
    for (int atom = 0; atom < potential->n_atoms; atom++)
        if (potential->core[atom])
            g_array_append_val(core, atom);
    Guess guess = {potential, x, NULL, primitives};
    g_autoptr(Graph) bonds = find_bonds(&guess, core);
    guess.bonds = bonds;
    for (guint i = 0; i < core->len; i++) {
        int a = g_array_index(core, int, i);
        add_bends(&guess, a);
        for (guint j = 0; j < i; j++) {
            int b = g_array_index(core, int, j);
            if (contacts || graph_joins(bonds, a, b))
                add_stretch(&guess, a, b);
            if (graph_joins(bonds, a, b))
                add_torsions(&guess, a, b);
        }
    }
}
