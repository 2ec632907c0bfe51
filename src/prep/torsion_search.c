#include "prep/torsion_search.h"

#include "chem/element.h"

#define REACH (6.5 * BOHR_PER_ANGSTROM)   /* of the pairs that count */
#define NEAREST (1.7 * BOHR_PER_ANGSTROM) /* below which Coulomb's term grows no more */
#define SCREENING (2 * ANGSTROM_PER_BOHR) /* the dielectric constant is this times the distance */
#define STIFFNESS (10 / KCAL_PER_HARTREE * ANGSTROM_PER_BOHR * ANGSTROM_PER_BOHR)

#define N_ANGLES 12
#define STEP (2 * G_PI / N_ANGLES)

enum { N_SWEEPS = 3, N_STARTS = 8, LARGEST_GROUP = 40 };

/* Turns `atoms` about the line from `from` to `to`; a water's, about `axis` through `to`. */
typedef struct {
    int from, to;
    Vec axis;
    GArray *atoms;
} Rotor;

/* Loose atoms that hang together. */
typedef struct {
    GArray *atoms, *rotors;
    GArray *torsions; /* of Term: those about its rotors */
    bool has_heavy_atoms;
} Group;

typedef struct {
    int a, b;
    double qq, contact; /* bohr: where the repulsion starts */
} Pair;

typedef struct {
    const Topology *topology;
    const bool *loose, *unseen;
    Graph *bonds;
    int *group_of; /* by atom; -1 if it does not turn */
    GArray *groups;
} Search;

static int number_of(const Search *search, int atom) {
    return search->topology->names->atoms[atom].number;
}

static GArray *atoms_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(int));
}

static bool holds(const GArray *atoms, int atom) {
    for (guint i = 0; i < atoms->len; i++)
        if (g_array_index(atoms, int, i) == atom)
            return true;
    return false;
}

static void rotor_clear(void *rotor) {
    g_array_unref(((Rotor *)rotor)->atoms);
}

static void group_clear(void *pointer) {
    Group *group = pointer;
    g_array_unref(group->atoms);
    g_array_unref(group->rotors);
    g_array_unref(group->torsions);
}

/* The atoms beyond `to`, or NULL unless they are all loose and lead back to `from` nowhere. */
static GArray *far_side(const Search *search, int from, int to) {
    g_autoptr(GArray) side = atoms_new();
    for (int next = -1; next < (int)side->len; next++) {
        int atom = next < 0 ? to : g_array_index(side, int, next);
        for (int i = 0; i < graph_degree(search->bonds, atom); i++) {
            int other = graph_neighbours(search->bonds, atom)[i];
            if (other == to || (atom == to && other == from) || holds(side, other))
                continue;
            if (other == from || !search->loose[other] || side->len == LARGEST_GROUP)
                return NULL;
            g_array_append_val(side, other);
        }
    }
    return side->len ? g_steal_pointer(&side) : NULL;
}

static bool is_trigonal(const Search *search, int atom) {
    return number_of(search, atom) <= NITROGEN && graph_degree(search->bonds, atom) == 3;
}

/* A methyl group is staggered already, and a bond between trigonal atoms is conjugated. */
static bool is_worth_turning(const Search *search, int from, int to, const GArray *side) {
    bool methyl =
        number_of(search, to) == CARBON && side->len == 3 && graph_degree(search->bonds, to) == 4;
    return !methyl && !(is_trigonal(search, from) && is_trigonal(search, to)) &&
           number_of(search, from) > HYDROGEN;
}

static int most_atoms_first(const void *first, const void *second) {
    const Rotor *a = first;
    const Rotor *b = second;
    return a->atoms->len != b->atoms->len ? (int)b->atoms->len - (int)a->atoms->len : a->to - b->to;
}

static bool is_alone(const Search *search, int atom) {
    for (int i = 0; i < graph_degree(search->bonds, atom); i++)
        if (number_of(search, graph_neighbours(search->bonds, atom)[i]) != HYDROGEN)
            return false;
    return true;
}

static GArray *find_rotors(const Search *search) {
    static const Vec axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    GArray *rotors = g_array_new(FALSE, FALSE, sizeof(Rotor));
    for (int to = 0; to < search->topology->n_atoms; to++) {
        bool alone = is_alone(search, to);
        int count = alone ? 3 : graph_degree(search->bonds, to);
        for (int i = 0; number_of(search, to) > HYDROGEN && i < count; i++) {
            int from = alone ? -1 : graph_neighbours(search->bonds, to)[i];
            g_autoptr(GArray) side = far_side(search, from, to);
            if (!side || !(alone || is_worth_turning(search, from, to, side)))
                continue;
            Rotor rotor = {from, to, axes[alone ? i : 0], g_steal_pointer(&side)};
            g_array_append_val(rotors, rotor);
        }
    }
    g_array_sort(rotors, most_atoms_first);
    return rotors;
}

/* The largest rotor of a group holds the atoms of all its others. */
static void find_groups(Search *search) {
    g_autoptr(GArray) rotors = find_rotors(search);
    for (guint r = 0; r < rotors->len; r++) {
        const Rotor *rotor = &g_array_index(rotors, Rotor, r);
        int first = g_array_index(rotor->atoms, int, 0);
        if (search->group_of[first] < 0) {
            Group group = {g_array_ref(rotor->atoms), g_array_new(FALSE, FALSE, sizeof(Rotor)),
                           g_array_new(FALSE, FALSE, sizeof(Term)), false};
            g_array_set_clear_func(group.rotors, rotor_clear);
            for (guint i = 0; i < group.atoms->len; i++) {
                int atom = g_array_index(group.atoms, int, i);
                search->group_of[atom] = (int)search->groups->len;
                group.has_heavy_atoms |= number_of(search, atom) > HYDROGEN;
            }
            g_array_append_val(search->groups, group);
        }
        g_array_append_vals(g_array_index(search->groups, Group, search->group_of[first]).rotors,
                            rotor, 1);
    }
    const GArray *torsions = search->topology->terms[TERM_TORSION];
    for (guint i = 0; i < torsions->len; i++) {
        const Term *term = &g_array_index(torsions, Term, i);
        int group = MAX(search->group_of[term->atoms[0]], search->group_of[term->atoms[3]]);
        if (group >= 0 && !term->torsion.improper)
            g_array_append_vals(g_array_index(search->groups, Group, group).torsions, term, 1);
    }
}

static bool is_polar(const Search *search, int atom) {
    int number = number_of(search, atom);
    if (number == HYDROGEN && graph_degree(search->bonds, atom))
        number = number_of(search, graph_neighbours(search->bonds, atom)[0]);
    return number == NITROGEN || number == OXYGEN;
}

/* A little below the distances of touching atoms, and of hydrogen bonds. */
static double contact_distance(const Search *search, int a, int b) {
    static const double by_hydrogens[3][2] = {{3.3, 2.7}, {2.5, 1.75}, {2.0, 2.1}};
    int n_hydrogens = (number_of(search, a) == HYDROGEN) + (number_of(search, b) == HYDROGEN);
    return by_hydrogens[n_hydrogens][is_polar(search, a) && is_polar(search, b)] *
           BOHR_PER_ANGSTROM;
}

static GArray *list_pairs(const Search *search, int index, const double *x) {
    const Group *group = &g_array_index(search->groups, Group, index);
    const double *charge = search->topology->charge;
    int pivot = g_array_index(group->rotors, Rotor, 0).to;
    double reach = REACH + (group->has_heavy_atoms ? group->rotors->len * BOHR_PER_ANGSTROM : 0);
    Vec centre = vec_at(x, pivot);
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(Pair));
    for (int b = 0; b < search->topology->n_atoms; b++) {
        if (search->unseen && search->unseen[b])
            continue;
        Vec d = vec_sub(vec_at(x, b), centre);
        for (guint i = 0; vec_dot(d, d) < reach * reach && i < group->atoms->len; i++) {
            int a = g_array_index(group->atoms, int, i);
            if ((search->group_of[b] == index && b <= a) || !number_of(search, b) ||
                graph_joins(search->topology->excluded, a, b))
                continue;
            Pair pair = {a, b, charge[a] * charge[b] / SCREENING, contact_distance(search, a, b)};
            g_array_append_val(pairs, pair);
        }
    }
    return pairs;
}

static double energy_of(const Group *group, const GArray *pairs, const double *x) {
    double energy = 0;
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        Vec d = vec_between(x, pair->a, pair->b);
        double r2 = vec_dot(d, d);
        if (r2 < REACH * REACH)
            energy += pair->qq * (1 / MAX(r2, NEAREST * NEAREST) - 1 / (REACH * REACH));
        if (r2 < pair->contact * pair->contact)
            energy += STIFFNESS * (pair->contact - sqrt(r2)) * (pair->contact - sqrt(r2));
    }
    for (guint i = 0; i < group->torsions->len; i++) {
        const Term *term = &g_array_index(group->torsions, Term, i);
        Vec unused[4];
        Turn turn = geometry_torsion(x, term->atoms, unused);
        double angle = term->torsion.n * atan2(turn.sin, turn.cos);
        energy += term->torsion.k *
                  (cos(angle) * term->torsion.cos_phase + sin(angle) * term->torsion.sin_phase);
    }
    return energy;
}

static void turn(const Rotor *rotor, double angle, double *x) {
    Vec axis = rotor->from < 0 ? rotor->axis : vec_unit(vec_between(x, rotor->from, rotor->to));
    for (guint i = 0; i < rotor->atoms->len; i++) {
        int atom = g_array_index(rotor->atoms, int, i);
        Vec across = vec_cross(axis, vec_between(x, rotor->to, atom));
        vec_accumulate(x, atom, sin(angle), across);
        vec_accumulate(x, atom, 1 - cos(angle), vec_cross(axis, across));
    }
}

/* Gives each rotor in turn its best angle. Returns the energy. */
static double descend(const Group *group, const GArray *pairs, double *x) {
    double lowest = energy_of(group, pairs, x);
    for (guint r = 0, n_idle = 0; n_idle < group->rotors->len; r = (r + 1) % group->rotors->len) {
        const Rotor *rotor = &g_array_index(group->rotors, Rotor, r);
        int best = 0;
        for (int i = 1; i < N_ANGLES; i++) {
            turn(rotor, STEP, x);
            double energy = energy_of(group, pairs, x);
            if (energy < lowest - 1e-6) {
                lowest = energy;
                best = i;
            }
        }
        turn(rotor, STEP * (best + 1), x);
        n_idle = best ? 1 : n_idle + 1;
    }
    return lowest;
}

static void settle(const Search *search, int index, int n_starts, GRand *random, double *x) {
    const Group *group = &g_array_index(search->groups, Group, index);
    g_autoptr(GArray) pairs = list_pairs(search, index, x);
    Vec best[LARGEST_GROUP] = {{0}};
    double lowest = INFINITY;
    for (int start = 0; start < n_starts; start++) {
        for (guint r = 0; start && r < group->rotors->len; r++)
            turn(&g_array_index(group->rotors, Rotor, r),
                 STEP * g_rand_int_range(random, 0, N_ANGLES), x);
        double energy = descend(group, pairs, x);
        for (guint i = 0; (!start || energy < lowest) && i < group->atoms->len; i++)
            best[i] = vec_at(x, g_array_index(group->atoms, int, i));
        lowest = fmin(lowest, energy);
    }
    for (guint i = 0; i < group->atoms->len; i++)
        vec_put(x, g_array_index(group->atoms, int, i), best[i]);
}

static Search search_new(TorsionScope scope) {
    int n_atoms = scope.topology->n_atoms;
    Search search = {scope.topology,      scope.loose,
                     scope.unseen,        topology_bonds(scope.topology),
                     g_new(int, n_atoms), g_array_new(FALSE, FALSE, sizeof(Group))};
    g_array_set_clear_func(search.groups, group_clear);
    for (int atom = 0; atom < n_atoms; atom++)
        search.group_of[atom] = -1;
    find_groups(&search);
    return search;
}

static void search_clear(Search *search) {
    graph_free(search->bonds);
    g_free(search->group_of);
    g_array_unref(search->groups);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

void torsion_search(TorsionScope scope, double *x) {
    g_auto(Search) search = search_new(scope);
    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    for (int sweep = 0; sweep < N_SWEEPS; sweep++)
        for (int i = 0; i < (int)search.groups->len; i++) {
            const Group *group = &g_array_index(search.groups, Group, i);
            bool rugged = group->rotors->len > 1 && group->has_heavy_atoms && sweep < 2;
            settle(&search, i, rugged ? N_STARTS : 1, random, x);
        }
}

double torsion_strain(TorsionScope scope, const double *x) {
    g_auto(Search) search = search_new(scope);
    double energy = 0;
    for (int i = 0; i < (int)search.groups->len; i++) {
        g_autoptr(GArray) pairs = list_pairs(&search, i, x);
        for (guint k = 0; k < pairs->len; k++)
            g_array_index(pairs, Pair, k).qq = 0;
        energy += energy_of(&g_array_index(search.groups, Group, i), pairs, x);
    }
    return energy;
}
