/* X-ray density hardly tells nitrogen from oxygen or carbon, so many of the PDB's amides and
 * imidazole rings lie the wrong way round (Word et al., J. Mol. Biol. 285, 1735, 1999). Each is
 * judged both ways by its hydrogen bonds and close contacts, with its atoms' roles exchanged. */
#include "prep/topology/steps.h"

#include "chem/element.h"
#include "chem/residue.h"
#include "chem/selection.h"
#include "chem/valence.h"

#define FARTHEST_CONTACT (3.6 * BOHR_PER_ANGSTROM)
#define LONGEST_CARBONYL (1.30 * BOHR_PER_ANGSTROM)
#define LONGEST_NITRILE (1.22 * BOHR_PER_ANGSTROM)
/* Scores are in good hydrogen bonds. */
#define LEAST_GAIN 1.0
#define BOND_TO_METAL 3.0
#define TO_WATER 0.5
#define AMIDE_HYDROGEN_ANGLE (G_PI / 3) /* from the line of the C-N bond */

enum { MOST_SITES = 4, N_PASSES = 4 };

typedef enum { ROLE_NONE, ROLE_APOLAR, ROLE_DONOR, ROLE_ACCEPTOR, ROLE_EITHER, ROLE_METAL } Role;

/* A flip exchanges the first site with the second, and the third with the fourth. */
static const struct {
    const char *residue, *pivot, *sites[MOST_SITES];
} kinds[] = {{"ASN", "CG", {"OD1", "ND2"}},
             {"GLN", "CD", {"OE1", "NE2"}},
             {"HIS", "CG", {"ND1", "CD2", "CE1", "NE2"}}};

typedef struct {
    int pivot, n_sites, sites[MOST_SITES];
    bool is_flipped;
    double gain;
} Group;

typedef struct {
    const Build *build;
    Graph *contacts;
    Role *roles; /* by atom */
} Network;

/* 0 at `none`, 1 at `full`, and linear between them. */
static double ramp(double value, double none, double full) {
    return CLAMP((value - none) / (full - none), 0, 1);
}

/* An end atom of a ligand shows its role by its one bond, but for a hydroxyl group, which has both.
 */
static Role role_in_ligand(const Build *build, int atom) {
    const Structure *structure = build->structure;
    if (build_count_heavy_neighbours(build, atom) != 1)
        return ROLE_EITHER;
    const int *root = graph_neighbours(build->bonds, atom);
    while (structure->atoms[*root].number == HYDROGEN)
        root++;
    double length = atom_distance(structure->x, atom, *root);
    if (structure->atoms[atom].number == NITROGEN)
        return length < LONGEST_NITRILE ? ROLE_ACCEPTOR : ROLE_DONOR;
    bool is_oxo = length < LONGEST_CARBONYL || structure->atoms[*root].number > OXYGEN;
    return is_oxo && !build_count_hydrogens(build, atom) ? ROLE_ACCEPTOR : ROLE_EITHER;
}

static Role role_of(const Build *build, int atom) {
    const Atom *own = &build->structure->atoms[atom];
    if (element_is_metal(own->number))
        return ROLE_METAL;
    if (own->number != NITROGEN && own->number != OXYGEN)
        return own->number == CARBON ? ROLE_APOLAR : ROLE_NONE;
    if (build_count_heavy_neighbours(build, atom) > 2)
        return ROLE_NONE;
    if (!residue_is_plain_amino_acid(own->residue_name))
        return role_in_ligand(build, atom);
    if (own->number == OXYGEN)
        return words_contain("OG OG1 OH", own->name) ? ROLE_EITHER : ROLE_ACCEPTOR;
    bool in_imidazole =
        !words_contain("N", own->name) && build_find(build, build->residue_of[atom], "ND1") >= 0;
    return in_imidazole ? ROLE_EITHER : ROLE_DONOR;
}

/* How squarely a hydrogen or a lone pair of the atom can point along a unit vector. */
static double facing(const Build *build, int atom, Vec direction) {
    int n_neighbours = build_count_heavy_neighbours(build, atom);
    if (!n_neighbours)
        return 1;
    double cosine = vec_dot(vec_unit(build_outward(build, atom)), direction);
    return n_neighbours == 1 ? ramp(cosine, -0.2, 0.1) : ramp(cosine, 0.4, 0.75);
}

/* The two hydrogens of an amide lie in its plane. */
static double amide_facing(const double *x, const Group *group, int site, Vec direction) {
    Vec along = vec_unit(vec_between(x, group->pivot, group->sites[site]));
    Vec normal = vec_cross(along, vec_between(x, group->pivot, group->sites[site ^ 1]));
    double across = fabs(vec_dot(vec_unit(vec_cross(normal, along)), direction));
    return ramp(cos(AMIDE_HYDROGEN_ANGLE) * vec_dot(along, direction) +
                    sin(AMIDE_HYDROGEN_ANGLE) * across,
                0.4, 0.75);
}

/* Of two atoms that face each other at that distance, in angstrom. An apolar `own` is a ring's CH.
 */
static double contact_score(Role own, Role other, double distance) {
    double bond = ramp(distance, 3.5, 3.0);
    if (other == ROLE_APOLAR)
        return own == ROLE_DONOR ? -ramp(distance, 3.6, 2.8) : 0;
    if (own == ROLE_APOLAR)
        return other == ROLE_DONOR ? -bond : -ramp(distance, 3.1, 2.7);
    if (own != other || own == ROLE_EITHER)
        return bond;
    return own == ROLE_DONOR ? -bond : -ramp(distance, 3.3, 2.8);
}

static double site_score(const Network *network, const Group *group, int site, Role role) {
    const Build *build = network->build;
    const Structure *structure = build->structure;
    int atom = group->sites[site];
    double score = 0;
    for (int i = 0; i < graph_degree(network->contacts, atom); i++) {
        int other = graph_neighbours(network->contacts, atom)[i];
        Role partner = network->roles[other];
        if (partner == ROLE_NONE || build->residue_of[other] == build->residue_of[atom])
            continue;
        Vec bond = vec_between(structure->x, atom, other);
        double own = role == ROLE_DONOR ? amide_facing(structure->x, group, site, vec_unit(bond))
                                        : facing(build, atom, vec_unit(bond));
        if (partner == ROLE_METAL) {
            bool binds = role == ROLE_ACCEPTOR || role == ROLE_EITHER;
            score += binds * BOND_TO_METAL * facing(build, atom, vec_unit(bond)) *
                     valence_coordinates(structure, other, atom);
            continue;
        }
        double theirs =
            partner == ROLE_APOLAR ? 1 : facing(build, other, vec_unit(vec_scale(-1, bond)));
        double weight = words_contain("HOH", structure->atoms[other].residue_name) ? TO_WATER : 1;
        score += weight * own * theirs *
                 contact_score(role, partner, vec_norm(bond) * ANGSTROM_PER_BOHR);
    }
    return score;
}

/* What a flip of the group, as it now lies, would gain. The entry's own way is favoured. */
static double gain_of(const Network *network, const Group *group) {
    double gain = group->is_flipped ? LEAST_GAIN : -LEAST_GAIN;
    for (int site = 0; site < group->n_sites; site++)
        gain += site_score(network, group, site, network->roles[group->sites[site ^ 1]]) -
                site_score(network, group, site, network->roles[group->sites[site]]);
    return gain;
}

static void exchange_roles(Network *network, Group *group) {
    for (int site = 0; site < group->n_sites; site += 2) {
        Role first = network->roles[group->sites[site]];
        network->roles[group->sites[site]] = network->roles[group->sites[site + 1]];
        network->roles[group->sites[site + 1]] = first;
    }
    group->is_flipped = !group->is_flipped;
}

static int by_gain(const void *first, const void *second) {
    double difference = ((const Group *)second)->gain - ((const Group *)first)->gain;
    return (difference > 0) - (difference < 0);
}

static int by_pivot(const void *first, const void *second) {
    return ((const Group *)first)->pivot - ((const Group *)second)->pivot;
}

/* Groups may bond to each other, so the clearest cases go first, and the rest are judged again. */
static void choose_flips(Network *network, GArray *groups) {
    for (int pass = 0; pass < N_PASSES; pass++) {
        for (guint i = 0; i < groups->len; i++) {
            Group *group = &g_array_index(groups, Group, i);
            group->gain = gain_of(network, group);
        }
        g_array_sort(groups, by_gain);
        for (guint i = 0; i < groups->len; i++)
            if (gain_of(network, &g_array_index(groups, Group, i)) > 0)
                exchange_roles(network, &g_array_index(groups, Group, i));
    }
    g_array_sort(groups, by_pivot);
}

/* One with hydrogens stays as it is, like every hydrogen of the input. */
static bool find_group(const Build *build, int residue, Group *group) {
    size_t kind = 0;
    const char *name = build_first_atom(build, residue)->residue_name;
    while (kind < G_N_ELEMENTS(kinds) && !words_contain(kinds[kind].residue, name))
        kind++;
    if (kind == G_N_ELEMENTS(kinds) || build_side_chain_is_linked(build, residue))
        return false;
    *group = (Group){.pivot = build_find(build, residue, kinds[kind].pivot)};
    for (int i = 0; i < MOST_SITES && kinds[kind].sites[i]; i++) {
        int atom = group->sites[group->n_sites++] =
            build_find(build, residue, kinds[kind].sites[i]);
        if (atom < 0 || group->pivot < 0 || build_count_hydrogens(build, atom) ||
            !graph_joins(build->bonds, atom, i < 2 ? group->pivot : group->sites[i - 2]))
            return false;
    }
    return true;
}

/* A half turn about the bisector at the pivot keeps the bond lengths, and puts each atom within
 * about 0.1 angstrom of the place of its counterpart. */
static void turn(double *x, const Group *group) {
    Vec axis = vec_unit(vec_add(vec_unit(vec_between(x, group->pivot, group->sites[0])),
                                vec_unit(vec_between(x, group->pivot, group->sites[1]))));
    for (int site = 0; site < group->n_sites; site++) {
        Vec arm = vec_between(x, group->pivot, group->sites[site]);
        vec_accumulate(x, group->sites[site], 2, vec_sub(vec_scale(vec_dot(arm, axis), axis), arm));
    }
}

void build_flip_side_chains(Build *build, GArray *described) {
    Structure *structure = build->structure;
    g_autoptr(GArray) pairs = structure_close_pairs(structure, FARTHEST_CONTACT);
    g_autoptr(Graph) contacts = graph_new(structure->n_atoms, pairs);
    g_autofree Role *roles = g_new(Role, structure->n_atoms);
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(Group));
    for (int atom = 0; atom < structure->n_atoms; atom++)
        roles[atom] = role_of(build, atom);
    Group group;
    for (int r = 0; r < build->n_residues; r++)
        if (find_group(build, r, &group))
            g_array_append_val(groups, group);
    choose_flips(&(Network){build, contacts, roles}, groups);
    Examples flipped = {0};
    for (guint i = 0; i < groups->len; i++) {
        group = g_array_index(groups, Group, i);
        if (!group.is_flipped)
            continue;
        AtomLabel label = residue_label(&structure->atoms[group.pivot]);
        turn(structure->x, &group);
        g_array_append_val(described, label);
        examples_add(&flipped, "%s", label.text);
    }
    build_find_coordination(build);
    if (flipped.count)
        log_line(build->log, LOG_MILESTONE, "Flipped for better hydrogen bonds: %s", flipped.text);
}
