/* What the steps of a build ask about its residues. */
#include "prep/topology/steps.h"

#include "chem/element.h"
#include "chem/residue.h"
#include "chem/valence.h"
#include "prep/foreign_names.h"

#define FARTHEST_LIGAND (3.5 * BOHR_PER_ANGSTROM)
/* Amino acids seldom have cross-links, so one must look like a bond in length and angles. */
#define LENGTH_SLACK (0.2 * BOHR_PER_ANGSTROM)
#define USUAL_ANGLE (115 * G_PI / 180)
#define ANGLE_SLACK (20 * G_PI / 180)

static void add_ligand(Build *build, int metal, int atom) {
    const Structure *structure = build->structure;
    if (!element_is_metal(structure->atoms[metal].number) ||
        !valence_coordinates(structure, metal, atom) ||
        (graph_degree(build->bonds, atom) > 3 && structure->atoms[atom].number != CARBON &&
         structure->atoms[atom].number != NITROGEN)) /* a sulfonate's S has no lone pair */
        return;
    g_array_append_vals(build->coordination, &(Edge){metal, atom}, 1);
    int *nearest = &build->metal[atom];
    if (*nearest < 0 ||
        atom_distance(structure->x, metal, atom) < atom_distance(structure->x, *nearest, atom))
        *nearest = metal;
}

static int by_metal(const void *first, const void *second) {
    const Edge *a = first;
    const Edge *b = second;
    return a->a != b->a ? a->a - b->a : a->b - b->b;
}

void build_find_coordination(Build *build) {
    g_autoptr(GArray) pairs = structure_close_pairs(build->structure, FARTHEST_LIGAND);
    g_array_set_size(build->coordination, 0);
    for (int atom = 0; atom < build->structure->n_atoms; atom++)
        build->metal[atom] = -1;
    for (guint i = 0; i < pairs->len; i++) {
        Edge pair = g_array_index(pairs, Edge, i);
        add_ligand(build, pair.a, pair.b);
        add_ligand(build, pair.b, pair.a);
    }
    g_array_sort(build->coordination, by_metal);
}

void build_index(Build *build, const bool *fills_gap) {
    const Structure *structure = build->structure;
    g_autofree int *starts = structure_residue_starts(structure, &build->n_residues);
    build->residues = g_new0(BuildResidue, build->n_residues);
    build->residue_of = g_new(int, structure->n_atoms);
    build->metal = g_new(int, structure->n_atoms);
    build->oxidation = g_new(double, structure->n_atoms);
    build->dropped = g_new0(bool, structure->n_atoms);
    build->parent = hydrogen_parents(structure);
    build->bonds = valence_bonds(structure);
    build->coordination = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (int r = 0; r < build->n_residues; r++) {
        build->residues[r] = (BuildResidue){
            .start = starts[r], .end = starts[r + 1], .fills_gap = fills_gap[starts[r]]};
        for (int atom = starts[r]; atom < starts[r + 1]; atom++) {
            build->residue_of[atom] = r;
            build->oxidation[atom] = NAN;
        }
    }
    build_find_coordination(build);
}

void build_index_clear(Build *build) {
    for (int r = 0; r < build->n_residues; r++)
        structure_free(build->residues[r].whole);
    g_free(build->residues);
    g_free(build->residue_of);
    g_free(build->parent);
    g_free(build->metal);
    g_free(build->oxidation);
    g_free(build->dropped);
    g_clear_pointer(&build->bonds, graph_free);
    g_clear_pointer(&build->coordination, g_array_unref);
}

const Atom *build_first_atom(const Build *build, int residue) {
    return &build->structure->atoms[build->residues[residue].start];
}

int build_find(const Build *build, int residue, const char *name) {
    return structure_find(build->structure, build->residues[residue].start,
                          build->residues[residue].end, name);
}

int build_count_hydrogens(const Build *build, int atom) {
    if (atom < 0)
        return 0;
    const BuildResidue *residue = &build->residues[build->residue_of[atom]];
    int count = 0;
    for (int i = residue->start; i < residue->end; i++)
        count += build->parent[i] == atom && !build->dropped[i];
    return count;
}

int build_count_heavy_neighbours(const Build *build, int atom) {
    int count = 0;
    for (int i = 0; i < graph_degree(build->bonds, atom); i++)
        count += build->structure->atoms[graph_neighbours(build->bonds, atom)[i]].number > HYDROGEN;
    return count;
}

Vec build_outward(const Build *build, int atom) {
    const Structure *structure = build->structure;
    Vec outward = {0, 0, 0};
    for (int i = 0; atom >= 0 && i < graph_degree(build->bonds, atom); i++) {
        int other = graph_neighbours(build->bonds, atom)[i];
        if (structure->atoms[other].number != HYDROGEN)
            outward = vec_add(outward, vec_between(structure->x, other, atom));
    }
    return outward;
}

void build_drop_hydrogens(Build *build, int atom) {
    const BuildResidue *residue = &build->residues[build->residue_of[atom]];
    for (int i = residue->start; i < residue->end; i++)
        build->dropped[i] |= build->parent[i] == atom;
}

void build_rename(Build *build, int residue, const char *name) {
    residue_rename(build->structure, build->residues[residue].start, name);
}

void build_warn_of_unused(const Build *build, GHashTable *map, const char *option) {
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(map), (GCompareFunc)g_strcmp0);
    for (const GList *name = names; name; name = name->next) {
        int r = 0;
        while (r < build->n_residues &&
               g_ascii_strcasecmp(build_first_atom(build, r)->residue_name, name->data) != 0)
            r++;
        if (r == build->n_residues)
            log_warning(build->log, "%s has no effect on %s, for no residue has that name", option,
                        (const char *)name->data);
    }
}

bool build_starts_chain(const Build *build, int residue) {
    return residue == 0 || build_ends_chain(build, residue - 1);
}

bool build_ends_chain(const Build *build, int residue) {
    return residue == build->n_residues - 1 ||
           build->structure->atoms[build->residues[residue].end - 1].ends_chain;
}

bool build_is_amino_acid(const Build *build, int residue) {
    int charge = 0;
    return residue_classify(build_first_atom(build, residue)->residue_name, &charge) ==
           RESIDUE_AMINO_ACID;
}

bool build_is_free_amino_acid(const Build *build, int residue) {
    return build_is_amino_acid(build, residue) && build_starts_chain(build, residue) &&
           build_ends_chain(build, residue);
}

bool build_has_backbone(const Build *build, int residue) {
    static const char *const names[] = {"N", "CA", "C", "O"};
    static const int numbers[] = {NITROGEN, CARBON, CARBON, OXYGEN};
    for (int i = 0, last = -1; i < 4; i++) {
        int atom = build_find(build, residue, names[i]);
        if (atom < 0 || build->structure->atoms[atom].number != numbers[i] ||
            (i && !graph_joins(build->bonds, last, atom)))
            return false;
        last = atom;
    }
    return true;
}

static bool has_bond_angles(const Build *build, int atom, int partner) {
    for (int i = 0; i < graph_degree(build->bonds, atom); i++) {
        int other = graph_neighbours(build->bonds, atom)[i];
        Vec unused[3];
        if (other != partner &&
            fabs(geometry_bend(build->structure->x, (int[]){other, atom, partner}, unused) -
                 USUAL_ANGLE) > ANGLE_SLACK)
            return false;
    }
    return true;
}

bool build_joins(const Build *build, int a, int b) {
    const Atom *first = &build->structure->atoms[a];
    const Atom *second = &build->structure->atoms[b];
    if (MIN(first->number, second->number) <= HYDROGEN ||
        words_contain("HOH", first->residue_name) || words_contain("HOH", second->residue_name))
        return false;
    if (!residue_is_plain_amino_acid(first->residue_name) ||
        !residue_is_plain_amino_acid(second->residue_name))
        return true;
    double single = element_radius(first->number) + element_radius(second->number);
    return fabs(atom_distance(build->structure->x, a, b) - single) < LENGTH_SLACK &&
           has_bond_angles(build, a, b) && has_bond_angles(build, b, a) &&
           (first->number != OXYGEN || second->number != OXYGEN);
}

bool build_side_chain_is_linked(const Build *build, int residue) {
    const Atom *atoms = build->structure->atoms;
    for (int atom = build->residues[residue].start; atom < build->residues[residue].end; atom++)
        for (int i = 0; i < graph_degree(build->bonds, atom); i++) {
            int other = graph_neighbours(build->bonds, atom)[i];
            if (build->residue_of[other] != residue && !words_contain("N C", atoms[atom].name) &&
                build_joins(build, atom, other))
                return true;
        }
    return false;
}
