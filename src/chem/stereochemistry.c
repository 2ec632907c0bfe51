#include "chem/stereochemistry.h"

#include "chem/element.h"
#include "chem/geometry.h"
#include "chem/graph.h"

/* Lengths over the sum of the covalent radii. */
#define BOND_REACH 1.2
#define STIFF_BOND 0.93

typedef struct {
    const int *numbers;
    const Graph *bonds;
    const double *a, *b;
} GeometryPair;

static double stretch(const int *numbers, const double *x, int first, int second) {
    return atom_distance(x, first, second) /
           (element_radius(numbers[first]) + element_radius(numbers[second]));
}

/* Not those of metals, whose ligands come and go: a chelated carboxylate is no stereocentre. */
static Graph *find_bonds(int n_atoms, const int *numbers, const int *listed, int n_listed,
                         const double *x) {
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (int i = 0; i < n_listed; i++)
        for (int j = 0; j < i; j++) {
            Edge edge = {listed[i], listed[j]};
            if (stretch(numbers, x, edge.a, edge.b) < BOND_REACH &&
                !element_is_metal(numbers[edge.a]) && !element_is_metal(numbers[edge.b]))
                g_array_append_val(edges, edge);
        }
    return graph_new(n_atoms, edges);
}

static bool has_twins(const GeometryPair *pair, int atom) {
    const int *around = graph_neighbours(pair->bonds, atom);
    for (int i = 0; i < graph_degree(pair->bonds, atom); i++)
        for (int j = 0; j < i; j++)
            if (pair->numbers[around[i]] == pair->numbers[around[j]] &&
                graph_degree(pair->bonds, around[i]) + graph_degree(pair->bonds, around[j]) == 2)
                return true;
    return false;
}

static double volume(const double *x, const int corners[4]) {
    return vec_dot(
        vec_between(x, corners[0], corners[1]),
        vec_cross(vec_between(x, corners[0], corners[2]), vec_between(x, corners[0], corners[3])));
}

/* A neighbour of `atom` but `other` that stands well off their line, or -1. */
static int substituent(const GeometryPair *pair, int atom, int other) {
    Vec d[3];
    for (int i = 0; i < graph_degree(pair->bonds, atom); i++) {
        int atoms[] = {graph_neighbours(pair->bonds, atom)[i], atom, other};
        if (atoms[0] != other && sin(geometry_bend(pair->a, atoms, d)) > 0.5 &&
            sin(geometry_bend(pair->b, atoms, d)) > 0.5)
            return atoms[0];
    }
    return -1;
}

static bool is_turned_over(const GeometryPair *pair, int first, int second) {
    int atoms[] = {substituent(pair, first, second), first, second,
                   substituent(pair, second, first)};
    if (atoms[0] < 0 || atoms[3] < 0 || graph_degree(pair->bonds, second) > 3 ||
        has_twins(pair, second) || stretch(pair->numbers, pair->a, first, second) > STIFF_BOND)
        return false;
    Vec d[4];
    return geometry_torsion(pair->a, atoms, d).cos * geometry_torsion(pair->b, atoms, d).cos < -0.5;
}

static bool differs_at(const GeometryPair *pair, int atom) {
    const int *around = graph_neighbours(pair->bonds, atom);
    int degree = graph_degree(pair->bonds, atom);
    if (degree > 4 || has_twins(pair, atom))
        return false;
    if (degree == 4)
        return volume(pair->a, around) * volume(pair->b, around) < 0;
    for (int i = 0; i < degree; i++)
        if (is_turned_over(pair, atom, around[i]))
            return true;
    return false;
}

int stereo_difference(int n_atoms, const int *numbers, const int *listed, int n_listed,
                      const double *a, const double *b) {
    g_autoptr(Graph) bonds = find_bonds(n_atoms, numbers, listed, n_listed, a);
    GeometryPair pair = {numbers, bonds, a, b};
    for (int i = 0; i < n_listed; i++)
        if (differs_at(&pair, listed[i]))
            return listed[i];
    return -1;
}
