#include "prep/topology/cluster.h"

#include "chem/amber_names.h"
#include "chem/element.h"
#include "chem/residue.h"

#include <string.h>

#define BOUND_AMIDE (2.3 * BOHR_PER_ANGSTROM)
#define NO_TERMINUS "ASH GLH LYN CYM"

enum { MOST_ATOMS = 999 }; /* of a cluster; sqm would take days for more */

static const char *name_of(const Build *build, int residue) {
    return build_first_atom(build, residue)->residue_name;
}

static bool lacks_template(const Build *build, int atom) {
    return build->residues[build->residue_of[atom]].lacks_template;
}

static bool is_standard(const Build *build, int residue) {
    const char *name = name_of(build, residue);
    return residue_is_plain_amino_acid(name) || residue_is_nucleotide(name) ||
           words_contain("ACE NME NHE", name);
}

static bool can_join(const Build *build, int residue) {
    return build->residues[residue].lacks_template ||
           ((is_standard(build, residue) || build_is_amino_acid(build, residue)) &&
            !build->residues[residue].fills_gap &&
            !build_is_users_template(build, name_of(build, residue)));
}

/* Amber has terminal templates only for the usual states of the usual amino acids. */
static bool needs_other_backbone(const Build *build, int residue) {
    const char *name = name_of(build, residue);
    bool first = build_starts_chain(build, residue);
    bool last = build_ends_chain(build, residue);
    int nitrogen = build_find(build, residue, "N");
    int metal = nitrogen < 0 ? -1 : build->metal[nitrogen];
    if (words_contain("ACE NME NHE", name))
        return first && last;
    if (metal >= 0 && !element_is_s_block_metal(build->structure->atoms[metal].number) &&
        atom_distance(build->structure->x, metal, nitrogen) < BOUND_AMIDE)
        return true;
    return (first && last) || ((first || last) && (!residue_is_plain_amino_acid(name) ||
                                                   words_contain(NO_TERMINUS, name)));
}

/* Does tleap make this bond, a < b, from one residue's tail to the next one's head? */
static bool continues_chain(const Build *build, int a, int b) {
    int residue = build->residue_of[a];
    const Atom *atoms = build->structure->atoms;
    if (build->residue_of[b] != residue + 1 || build_ends_chain(build, residue))
        return false;
    if (lacks_template(build, a) && lacks_template(build, b))
        return build_has_backbone(build, residue) && build_has_backbone(build, residue + 1) &&
               words_contain("C", atoms[a].name) && words_contain("N", atoms[b].name);
    return (lacks_template(build, a) || words_contain("C O3' O3*", atoms[a].name)) &&
           (lacks_template(build, b) || words_contain("N P", atoms[b].name));
}

static bool is_cystine(const Build *build, int atom) {
    const Atom *own = &build->structure->atoms[atom];
    return words_contain("CYX", own->residue_name) && own->number == SULFUR;
}

/* Is the bond, a < b, one between two residues of a cluster? */
static bool is_link(const Build *build, int a, int b) {
    int first = build->residue_of[a];
    int second = build->residue_of[b];
    if (first == second || continues_chain(build, a, b) || !can_join(build, first) ||
        !can_join(build, second))
        return false;
    if (is_cystine(build, a) && is_cystine(build, b))
        return lacks_template(build, a) || lacks_template(build, b);
    return build_joins(build, a, b) && !build_is_ion(build, first) && !build_is_ion(build, second);
}

static int root_of(const int *joined, int residue) {
    while (joined[residue] != residue)
        residue = joined[residue];
    return residue;
}

/* By residue, an earlier one of its cluster, or itself. */
static int *join_residues(Build *build) {
    int *joined = g_new0(int, build->n_residues);
    for (int r = 0; r < build->n_residues; r++) {
        joined[r] = r;
        build->residues[r].lacks_template |=
            build_is_amino_acid(build, r) && can_join(build, r) && needs_other_backbone(build, r);
    }
    for (bool grew = true; grew;) {
        grew = false;
        for (int a = 0; a < build->structure->n_atoms; a++)
            for (int i = 0; i < graph_degree(build->bonds, a); i++) {
                int b = graph_neighbours(build->bonds, a)[i];
                int first = root_of(joined, build->residue_of[a]);
                int second = root_of(joined, build->residue_of[b]);
                if (a > b || first == second || !is_link(build, a, b))
                    continue;
                joined[MAX(first, second)] = MIN(first, second);
                build->residues[build->residue_of[a]].lacks_template = true;
                build->residues[build->residue_of[b]].lacks_template = grew = true;
            }
    }
    return joined;
}

static void cluster_clear(void *pointer) {
    Cluster *cluster = pointer;
    g_array_unref(cluster->members);
    g_array_unref(cluster->metal_bonds);
    molecule_clear(&cluster->molecule);
}

const Atom *member_atom(const Build *build, const Member *member) {
    return build_first_atom(build, member->residue);
}

bool cluster_atom_is_linked(const Cluster *cluster, int atom) {
    const MoleculeAtom *atoms = cluster->molecule.atoms;
    for (int i = 0; i < atoms[atom].n_bonds; i++)
        if (atoms[atoms[atom].partners[i]].residue != atoms[atom].residue)
            return true;
    return false;
}

static int find_source(const Molecule *molecule, int source) {
    for (int atom = 0; atom < molecule->n_atoms; atom++)
        if (molecule->atoms[atom].source == source)
            return atom;
    return -1;
}

static int add_atom(const Build *build, Molecule *molecule, int source, int residue) {
    const Structure *structure = build->structure;
    MoleculeAtom atom = {structure->atoms[source], vec_at(structure->x, source), source,
                         .residue = residue};
    int metal = build->metal[source];
    if (residue >= 0 && metal >= 0) {
        atom.metal = structure->atoms[metal].number;
        atom.to_metal = vec_between(structure->x, source, metal);
    }
    atom.given = residue < 0 ? 0 : build_count_hydrogens(build, source);
    return molecule_add(molecule, atom);
}

static bool add_member(Build *build, Cluster *cluster, const Member *member, Error *error) {
    const BuildResidue *residue = &build->residues[member->residue];
    AtomLabel label = residue_label(member_atom(build, member));
    if (cluster->molecule.n_atoms + residue->end - residue->start > MOST_ATOMS)
        return fail(error, ERROR_INPUT,
                    "give the residues their own names and numbers, " OTHER_WAYS,
                    "%s and what is bonded to it have more than %d atoms", label.text, MOST_ATOMS);
    int n_renamed = amber_make_names_unique(build->structure, residue->start, residue->end);
    if (n_renamed)
        log_warning(build->log,
                    "%d atoms of %s were renamed, as a template needs plain, unique names",
                    n_renamed, name_of(build, member->residue));
    for (int i = residue->start; i < residue->end; i++) {
        int number = build->structure->atoms[i].number;
        if (number == HYDROGEN ? build->parent[i] < 0
                               : !element_is_metal(number) && !gaff_stand_in(number))
            return fail(error, ERROR_INPUT, OTHER_WAYS, "%s of %s is %s",
                        build->structure->atoms[i].name, label.text,
                        number == HYDROGEN ? "a hydrogen that is bonded to nothing"
                                           : "of an element that GAFF2 has nothing like");
        if (number != HYDROGEN)
            add_atom(build, &cluster->molecule, i, member->residue);
    }
    return true;
}

/* Appends the atom that the chain goes on with, and its neighbours. */
static void add_cap(const Build *build, Molecule *molecule, int first) {
    if (find_source(molecule, first) < 0)
        add_atom(build, molecule, first, -1);
    for (int i = 0; i < graph_degree(build->bonds, first); i++) {
        int other = graph_neighbours(build->bonds, first)[i];
        if (build->structure->atoms[other].number != HYDROGEN &&
            build->residue_of[other] == build->residue_of[first] &&
            find_source(molecule, other) < 0)
            add_atom(build, molecule, other, -1);
    }
}

static void add_caps(const Build *build, Cluster *cluster, Member *member) {
    const BuildResidue *residue = &build->residues[member->residue];
    for (int a = residue->start; a < residue->end; a++)
        for (int i = 0; i < graph_degree(build->bonds, a); i++) {
            int b = graph_neighbours(build->bonds, a)[i];
            int own = find_source(&cluster->molecule, a);
            int other = find_source(&cluster->molecule, b);
            if (own < 0 || (other >= 0 && cluster->molecule.atoms[other].residue >= 0) ||
                build->structure->atoms[b].number == HYDROGEN ||
                !continues_chain(build, MIN(a, b), MAX(a, b)))
                continue;
            *(b < a ? &member->head : &member->tail) = own;
            add_cap(build, &cluster->molecule, b);
        }
}

static bool add_bonds(const Build *build, Cluster *cluster, Error *error) {
    Molecule *molecule = &cluster->molecule;
    for (int a = 0; a < molecule->n_atoms; a++) {
        int source = molecule->atoms[a].source;
        for (int i = 0; i < graph_degree(build->bonds, source); i++) {
            int partner = graph_neighbours(build->bonds, source)[i];
            int b = find_source(molecule, partner);
            int low = MIN(source, partner);
            int high = MAX(source, partner);
            if (b < 0 || (build->residue_of[low] != build->residue_of[high] &&
                          !continues_chain(build, low, high) && !is_link(build, low, high)))
                continue;
            if (!molecule_set_order(molecule, a, b, 1) ||
                molecule->atoms[a].n_bonds + molecule->atoms[a].given > 6)
                return fail(error, ERROR_INPUT,
                            "fix the structure there, or leave it out with --drop",
                            "%s of %s lies on top of other atoms", molecule->atoms[a].atom.name,
                            residue_label(&molecule->atoms[a].atom).text);
        }
    }
    for (guint i = 0; molecule->n_atoms > 1 && i < build->coordination->len; i++) {
        Edge bond = g_array_index(build->coordination, Edge, i);
        Edge own = {find_source(molecule, bond.a), find_source(molecule, bond.b)};
        if (own.a >= 0 && build->residue_of[bond.a] == build->residue_of[bond.b])
            g_array_append_val(cluster->metal_bonds, own);
    }
    return true;
}

static bool fill(Build *build, Cluster *cluster, Error *error) {
    EACH_MEMBER(member, cluster) {
        if (!add_member(build, cluster, member, error))
            return false;
    }
    EACH_MEMBER(member, cluster) {
        add_caps(build, cluster, member);
    }
    return add_bonds(build, cluster, error);
}

GArray *clusters_find(Build *build, Error *error) {
    g_autofree int *joined = join_residues(build);
    g_autofree guint *places = g_new0(guint, build->n_residues);
    g_autoptr(GArray) clusters = g_array_new(FALSE, FALSE, sizeof(Cluster));
    g_array_set_clear_func(clusters, cluster_clear);
    for (int r = 0; r < build->n_residues; r++) {
        if (!build->residues[r].lacks_template)
            continue;
        build->residues[r].is_standard =
            is_standard(build, r) && !build_is_free_amino_acid(build, r);
        if (joined[r] == r) {
            Cluster cluster = {.members = g_array_new(FALSE, FALSE, sizeof(Member)),
                               .metal_bonds = g_array_new(FALSE, FALSE, sizeof(Edge))};
            places[r] = clusters->len;
            g_array_append_val(clusters, cluster);
        }
        Member member = {.residue = r, .head = -1, .tail = -1, .multiplicity = 1};
        g_array_append_val(g_array_index(clusters, Cluster, places[root_of(joined, r)]).members,
                           member);
    }
    for (guint i = 0; i < clusters->len; i++)
        if (!fill(build, &g_array_index(clusters, Cluster, i), error))
            return NULL;
    return g_steal_pointer(&clusters);
}
