#include "chem/valence.h"

#include "chem/element.h"
#include "chem/geometry.h"
#include "chem/units.h"

#define BOND_SLACK (0.4 * BOHR_PER_ANGSTROM)
#define LONGEST_BOND (2.6 * BOHR_PER_ANGSTROM)
#define METAL_SLACK (0.5 * BOHR_PER_ANGSTROM)
#define METAL_REACH (2.9 * BOHR_PER_ANGSTROM)
#define FLAT_SUM (345 * G_PI / 180) /* of three angles; a tetrahedral atom has 328 degrees */
#define STRAIGHT (160 * G_PI / 180)
/* A multiple bond is worth how much shorter than the limit it is, in angstrom, and these. */
#define CERTAIN 1.0   /* at an atom whose shape demands it */
#define CATION (-0.2) /* at a nitrogen that it would charge */
#define FARTHEST_MISS 0.15

enum { LONGEST_PATH = 30, ARSENIC = 33, SELENIUM = 34 };

Graph *valence_bonds(const Structure *structure) {
    g_autoptr(GArray) pairs = structure_close_pairs(structure, LONGEST_BOND);
    guint count = 0;
    for (guint i = 0; i < pairs->len; i++) {
        Edge pair = g_array_index(pairs, Edge, i);
        int a = structure->atoms[pair.a].number;
        int b = structure->atoms[pair.b].number;
        double reach = element_radius(a) + element_radius(b) +
                       (MIN(a, b) == HYDROGEN ? BOND_SLACK / 2 : BOND_SLACK);
        if (atom_distance(structure->x, pair.a, pair.b) < reach && MIN(a, b) > 0 &&
            MAX(a, b) > HYDROGEN && !element_is_metal(a) && !element_is_metal(b))
            g_array_index(pairs, Edge, count++) = pair;
    }
    return graph_new(structure->n_atoms, g_array_set_size(pairs, count));
}

bool valence_coordinates(const Structure *structure, int metal, int atom) {
    int number = structure->atoms[atom].number;
    double reach = element_radius(structure->atoms[metal].number) + element_radius(number);
    reach = number == CARBON ? reach + BOND_SLACK / 2 : fmax(reach + METAL_SLACK, METAL_REACH);
    return number > HYDROGEN && number != PHOSPHORUS && !element_is_metal(number) &&
           atom_distance(structure->x, metal, atom) < reach;
}

/* The length (angstrom) below which a bond is taken for a double one, or for a triple one; about
 * midway between those of neighbouring orders, with aromatic bonds counted as double. */
static double length_limit(int a, int b, int order) {
    static const struct {
        int light, heavy;
        double limits[2];
    } table[] = {
        {CARBON, CARBON, {1.44, 1.26}},  {CARBON, NITROGEN, {1.375, 1.21}},
        {CARBON, OXYGEN, {1.30, 0}},     {CARBON, SULFUR, {1.70, 0}},
        {NITROGEN, NITROGEN, {1.34, 0}}, {NITROGEN, OXYGEN, {1.30, 0}},
        {OXYGEN, PHOSPHORUS, {1.60, 0}}, {OXYGEN, SULFUR, {1.56, 0}},
        {PHOSPHORUS, SULFUR, {2.00, 0}}, {OXYGEN, ARSENIC, {1.72, 0}},
    };
    for (size_t i = 0; order <= 3 && i < G_N_ELEMENTS(table); i++)
        if (table[i].light == MIN(a, b) && table[i].heavy == MAX(a, b))
            return table[i].limits[order - 2];
    return 0;
}

typedef struct {
    const Structure *structure;
    const Graph *bonds;
    int *pi;       /* by atom */
    int *room;     /* by atom: the most that pi may be */
    double *bonus; /* by atom */
    int *order;    /* by entry of the graph, kept at the lower atom's */
    bool *visited;
} Matching;

static double margin(const Structure *structure, int a, int b, int order) {
    return length_limit(structure->atoms[a].number, structure->atoms[b].number, order) -
           atom_distance(structure->x, a, b) * ANGSTROM_PER_BOHR;
}

static double angle_sum(const Matching *m, int atom) {
    const int *near = graph_neighbours(m->bonds, atom);
    double sum = 0;
    Vec unused[3];
    for (int i = 0; i < graph_degree(m->bonds, atom); i++)
        for (int j = 0; j < i; j++)
            sum += geometry_bend(m->structure->x, (int[]){near[i], atom, near[j]}, unused);
    return sum;
}

static int count_end_atoms(const Matching *m, int atom) {
    int count = 0;
    for (int i = 0; i < graph_degree(m->bonds, atom); i++) {
        int other = graph_neighbours(m->bonds, atom)[i];
        count += graph_degree(m->bonds, other) == 1 && m->structure->atoms[other].number == OXYGEN;
    }
    return count;
}

static int usual_valence(const Matching *m, int atom) {
    static const int valences[] = {[5] = 3,      [CARBON] = 4,  [NITROGEN] = 3,
                                   [OXYGEN] = 2, [14] = 4,      [PHOSPHORUS] = 3,
                                   [SULFUR] = 2, [ARSENIC] = 3, [SELENIUM] = 2};
    int number = m->structure->atoms[atom].number;
    int degree = graph_degree(m->bonds, atom);
    if ((number == PHOSPHORUS || number == ARSENIC) && (degree == 4 || count_end_atoms(m, atom)))
        return 5;
    if (number == SULFUR && degree > 2 && count_end_atoms(m, atom))
        return 2 * degree - 2;
    return number <= SELENIUM && valences[number] ? valences[number] : degree;
}

static void judge_shape(Matching *m, int atom) {
    int number = m->structure->atoms[atom].number;
    int degree = graph_degree(m->bonds, atom);
    const int *near = graph_neighbours(m->bonds, atom);
    bool flat = degree == 3 && angle_sum(m, atom) > FLAT_SUM;
    bool straight = degree == 2 && angle_sum(m, atom) > STRAIGHT;
    m->room[atom] = MAX(usual_valence(m, atom) - degree, 0);
    if (number == CARBON && degree > 1) {
        bool short_bonds = degree == 2 && margin(m->structure, atom, near[0], 2) > -0.01 &&
                           margin(m->structure, atom, near[1], 2) > -0.01;
        m->room[atom] = straight ? 2 : degree == 2 || flat;
        m->bonus[atom] = flat || straight || short_bonds ? CERTAIN : 0;
    } else if (number == NITROGEN && (flat || straight)) {
        m->room[atom] = 4 - degree;
        m->bonus[atom] = straight || count_end_atoms(m, atom) == 2 ? CERTAIN : CATION;
    } else if (number >= PHOSPHORUS && degree > 2) {
        m->bonus[atom] = CERTAIN;
    }
}

static size_t entry_of(const Graph *bonds, int a, int b) {
    size_t entry = bonds->start[MIN(a, b)];
    while (bonds->neighbours[entry] != MAX(a, b))
        entry++;
    return entry;
}

static int *order_of(const Matching *m, int a, int b) {
    return &m->order[entry_of(m->bonds, a, b)];
}

int valences_order(const Valences *valences, int a, int b) {
    return graph_joins(valences->bonds, a, b) ? 1 + valences->extra[entry_of(valences->bonds, a, b)]
                                              : 0;
}

static void change_order(Matching *m, int a, int b, int step) {
    *order_of(m, a, b) += step;
    m->pi[a] += step;
    m->pi[b] += step;
}

/* Looks for a path from `atom` along which raising and lowering bond orders by turns is a gain, and
 * leaves it applied. When there is none, no better choice of multiple bonds exists. */
static bool improve(Matching *m, int atom, int step, double gain, int depth) {
    bool found = false;
    m->visited[atom] = true;
    for (int i = 0; !found && depth < LONGEST_PATH && i < graph_degree(m->bonds, atom); i++) {
        int other = graph_neighbours(m->bonds, atom)[i];
        int order = *order_of(m, atom, other) + 1 + (step > 0);
        if (m->visited[other] || !m->room[other] || order < 2)
            continue;
        double fit = margin(m->structure, atom, other, order);
        if (fit < -FARTHEST_MISS)
            continue;
        double total = gain + step * (fit + m->bonus[atom] + m->bonus[other]);
        change_order(m, atom, other, step);
        found = (total > 1e-9 && m->pi[other] <= m->room[other]) ||
                ((step < 0 || m->pi[other] > m->room[other]) &&
                 improve(m, other, -step, total, depth + 1));
        if (!found)
            change_order(m, atom, other, -step);
    }
    m->visited[atom] = false;
    return found;
}

Valences *valences_new(const Structure *structure) {
    int n = structure->n_atoms;
    Valences *valences = g_new(Valences, 1);
    *valences =
        (Valences){valence_bonds(structure), g_new0(int, n), g_new0(int, n), g_new0(int, n), NULL};
    g_autofree int *room = g_new0(int, n);
    g_autofree double *bonus = g_new0(double, n);
    int *order = valences->extra = g_new0(int, valences->bonds->start[n] + 1);
    g_autofree bool *visited = g_new0(bool, n);
    Matching m = {structure, valences->bonds, valences->pi, room, bonus, order, visited};
    for (int atom = 0; atom < n; atom++)
        judge_shape(&m, atom);
    for (bool better = true; better;) {
        better = false;
        for (int atom = 0; atom < n; atom++)
            better |= (m.pi[atom] < room[atom] && improve(&m, atom, 1, 0, 0)) ||
                      improve(&m, atom, -1, 0, 0);
    }
    for (int atom = 0; atom < n; atom++) {
        int spare = usual_valence(&m, atom) - graph_degree(m.bonds, atom) - m.pi[atom];
        valences->missing[atom] = MAX(spare, 0);
        valences->formal[atom] = MAX(-spare, 0);
    }
    return valences;
}

void valences_free(Valences *valences) {
    graph_free(valences->bonds);
    g_free(valences->pi);
    g_free(valences->formal);
    g_free(valences->missing);
    g_free(valences->extra);
    g_free(valences);
}
