/* Templates for the residues that the force field lacks. Every cluster is completed and checked
 * before the first is parametrised, and those that are alike share their templates. */
#include "prep/topology/cluster.h"

#include "base/file.h"
#include "chem/element.h"
#include "chem/hydrogens.h"
#include "chem/residue.h"

#include <string.h>

#define TRANS (-0.7) /* the cosine below which two ligands lie across a metal */

static void keep_atoms(Build *build, const Cluster *cluster, const Member *member) {
    BuildResidue *residue = &build->residues[member->residue];
    g_autoptr(GArray) atoms = cluster_residue_atoms(cluster, member->residue);
    residue->whole = structure_with_room((int)atoms->len);
    for (guint i = 0; i < atoms->len; i++) {
        const MoleculeAtom *atom = &cluster->molecule.atoms[g_array_index(atoms, int, i)];
        structure_append(residue->whole, &atom->atom, atom->position);
        residue->n_given += atom->source >= 0;
    }
}

static guint place_in_template(const Cluster *cluster, int atom) {
    g_autoptr(GArray) atoms = cluster_residue_atoms(cluster, cluster->molecule.atoms[atom].residue);
    guint place = 0;
    while (g_array_index(atoms, int, place) != atom)
        place++;
    return place + 1;
}

/* tleap is told of atoms by their places, so that no name from a file is in its commands. */
static void add_links(Build *build, const Cluster *cluster, int residue, GPtrArray *described) {
    const MoleculeAtom *atoms = cluster->molecule.atoms;
    for (int a = 0; a < cluster->molecule.n_atoms; a++)
        for (int i = 0; atoms[a].residue == residue && i < atoms[a].n_bonds; i++) {
            int b = atoms[a].partners[i];
            if (atoms[b].residue < 0 || atoms[b].residue == residue)
                continue;
            if (a < b)
                g_string_append_printf(build->links, "bond system.%d.%u system.%d.%u\n",
                                       residue + 1, place_in_template(cluster, a),
                                       atoms[b].residue + 1, place_in_template(cluster, b));
            g_ptr_array_add(
                described,
                g_strdup_printf("%s of %s to %s of %s", atoms[a].atom.name,
                                residue_label(build_first_atom(build, residue)).text,
                                atoms[b].atom.name,
                                residue_label(build_first_atom(build, atoms[b].residue)).text));
        }
}

static LigandResult *find_described(GArray *described, const char *name, const char *formula,
                                    int charge) {
    for (guint i = 0; i < described->len; i++) {
        LigandResult *ligand = &g_array_index(described, LigandResult, i);
        if (strcmp(ligand->name, name) == 0 && strcmp(ligand->formula, formula) == 0 &&
            ligand->charge == charge)
            return ligand;
    }
    return NULL;
}

static void announce(const Build *build, const BuildResidue *residue, const LigandResult *ligand) {
    int n_built = residue->whole->n_atoms - residue->n_given;
    log_line(build->log, LOG_MILESTONE, "Ligand %s: %s by %s, charge %d by %s", ligand->name,
             ligand->formula, ligand->bonds_from, ligand->charge, ligand->charge_from);
    if (n_built && strcmp(ligand->bonds_from, "geometry") == 0 && strcmp(ligand->name, "OH") != 0)
        log_warning(
            build->log,
            "%s got %d hydrogens, judged from its geometry: check that it is %s with charge %d, "
            "or define it with --ligand",
            ligand->name, n_built, ligand->formula, ligand->charge);
}

/* The entry of the member's kind, which the first of them makes; NULL for an ion. */
static LigandResult *entry_of(const Build *build, const Member *member, GArray *described) {
    const BuildResidue *residue = &build->residues[member->residue];
    const char *name = member_atom(build, member)->residue_name;
    if (build_is_ion(build, member->residue))
        return NULL;
    g_autofree char *formula = structure_formula(residue->whole);
    if (!find_described(described, name, formula, residue->charge)) {
        LigandResult ligand = {.name = g_strdup(name),
                               .formula = g_strdup(formula),
                               .charge = residue->charge,
                               .multiplicity = member->multiplicity,
                               .bonds_from = member->bonds_from,
                               .charge_from = member->charge_from,
                               .links = strings_new()};
        announce(build, residue, &ligand);
        g_array_append_val(described, ligand);
    }
    return find_described(described, name, formula, residue->charge);
}

static bool complete(Build *build, Cluster *cluster, GHashTable *multiplicities, GArray *described,
                     Error *error) {
    if (!cluster_assign_bonds(build, cluster, error) ||
        !cluster_assign_charges(build, cluster, multiplicities, error))
        return false;
    EACH_MEMBER(member, cluster) {
        keep_atoms(build, cluster, member);
        LigandResult *ligand = entry_of(build, member, described);
        if (!ligand)
            continue;
        ligand->n_copies++;
        guint known = ligand->links->len;
        add_links(build, cluster, member->residue, ligand->links);
        for (; !build->residues[member->residue].is_standard && known < ligand->links->len; known++)
            log_line(build->log, LOG_MILESTONE, "Bond from %s",
                     (char *)ligand->links->pdata[known]);
    }
    return true;
}

/* All that a cluster's templates depend on, but for its conformation. */
static char *describe_cluster(const Build *build, const Cluster *cluster) {
    const MoleculeAtom *atoms = cluster->molecule.atoms;
    GString *text = g_string_new("");
    EACH_MEMBER(member, cluster) {
        g_autoptr(GArray) own = cluster_residue_atoms(cluster, member->residue);
        g_string_append_printf(text, "\n%s %d %d %d:", member_atom(build, member)->residue_name,
                               build->residues[member->residue].charge, member->head, member->tail);
        for (guint i = 0; i < own->len; i++)
            g_string_append_printf(text, " %d %s", g_array_index(own, int, i),
                                   atoms[g_array_index(own, int, i)].atom.name);
    }
    for (int a = 0; a < cluster->molecule.n_atoms; a++) {
        g_string_append_printf(text, "\n%d:", atoms[a].atom.number);
        for (int i = 0; i < atoms[a].n_bonds; i++)
            g_string_append_printf(text, " %d", atoms[a].partners[i]);
    }
    for (guint i = 0; i < cluster->metal_bonds->len; i++) {
        Edge first = g_array_index(cluster->metal_bonds, Edge, i);
        g_string_append_printf(text, "\n%d-%d:", first.a, first.b);
        for (guint j = 0; j < i; j++) {
            Edge second = g_array_index(cluster->metal_bonds, Edge, j);
            if (first.a == second.a &&
                vec_dot(vec_unit(vec_sub(atoms[first.b].position, atoms[first.a].position)),
                        vec_unit(vec_sub(atoms[second.b].position, atoms[first.a].position))) <
                    TRANS)
                g_string_append_printf(text, " %u", j);
        }
    }
    return g_string_free(text, FALSE);
}

/* Only the first kind under a name can come back through --template. */
static bool keep_files(Build *build, const Member *member, GArray *described, Error *error) {
    LigandResult *ligand = entry_of(build, member, described);
    for (guint i = 0; ligand && i < described->len; i++)
        if (g_array_index(described, LigandResult, i).mol2 &&
            strcmp(g_array_index(described, LigandResult, i).name, ligand->name) == 0)
            return true;
    if (!ligand)
        return true;
    g_autofree char *label =
        g_strcanon(g_strdup(ligand->name), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
    g_autofree char *mol2 = g_strdup_printf("residue%d.mol2", member->residue + 1);
    g_autofree char *frcmod = path_with_ending(mol2, ".frcmod");
    ligand->mol2 = g_strdup_printf("%s_%s.mol2", build->options->prefix, label);
    ligand->frcmod = path_with_ending(ligand->mol2, ".frcmod");
    return scratch_copy_out(&build->scratch, mol2, ligand->mol2, error) &&
           scratch_copy_out(&build->scratch, frcmod, ligand->frcmod, error);
}

static bool parametrise(Build *build, Cluster *cluster, GHashTable *made, GArray *described,
                        Error *error) {
    g_autofree char *key = describe_cluster(build, cluster);
    const Cluster *twin = g_hash_table_lookup(made, key);
    for (guint i = 0; twin && i < twin->members->len; i++)
        memcpy(build->residues[g_array_index(cluster->members, Member, i).residue].alias,
               build->residues[g_array_index(twin->members, Member, i).residue].alias,
               sizeof build->residues->alias);
    if (twin)
        return true;
    bool is_plain = false;
    g_hash_table_insert(made, g_steal_pointer(&key), cluster);
    return cluster_make_templates(build, cluster, &is_plain, error) &&
           (!is_plain ||
            keep_files(build, &g_array_index(cluster->members, Member, 0), described, error));
}

bool build_ligands(Build *build, GArray *described, Error *error) {
    g_autoptr(GHashTable) multiplicities =
        residue_map_parse(build->options->ligand_multiplicity, error);
    if (!multiplicities) {
        error_prefix(error, "--ligand-mult: ");
        return false;
    }
    build_warn_of_unused(build, multiplicities, "--ligand-mult");
    g_autoptr(GArray) clusters = clusters_find(build, error);
    json_auto_t *definitions = clusters ? clusters_define(build, clusters, error) : NULL;
    if (!definitions)
        return false;
    for (guint i = 0; i < clusters->len; i++)
        if (!complete(build, &g_array_index(clusters, Cluster, i), multiplicities, described,
                      error))
            return false;
    if (build->total_charge && *build->total_charge != 0 && !described->len)
        log_warning(build->log, "--ligand-charge has no effect, as no ligand was parametrised");
    g_autoptr(GHashTable) made = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; !build->options->dry_run && i < clusters->len; i++)
        if (!parametrise(build, &g_array_index(clusters, Cluster, i), made, described, error))
            return false;
    return true;
}

static bool is_wanted(const Cluster *cluster, const LigandCharge *charges) {
    EACH_MEMBER(member, cluster) {
        if (charges[member->residue].is_wanted)
            return true;
    }
    return false;
}

void build_judge_ligands(Build *build, LigandCharge *charges) {
    Error error; /* leaves a charge unknown, which the caller warns of */
    for (int r = 0; r < build->n_residues; r++)
        build->residues[r].lacks_template = charges[r].is_wanted;
    g_autoptr(GHashTable) multiplicities = residue_map_parse(NULL, &error);
    g_autoptr(GArray) clusters = clusters_find(build, &error);
    for (guint i = clusters ? clusters->len : 0; i-- > 0;)
        if (!is_wanted(&g_array_index(clusters, Cluster, i), charges))
            g_array_remove_index(clusters, i);
    json_auto_t *definitions = clusters ? clusters_define(build, clusters, &error) : NULL;
    for (guint i = 0; definitions && i < clusters->len; i++) {
        Cluster *cluster = &g_array_index(clusters, Cluster, i);
        if (!cluster_assign_bonds(build, cluster, &error) ||
            !cluster_assign_charges(build, cluster, multiplicities, &error))
            continue;
        EACH_MEMBER(member, cluster) {
            LigandCharge *own = &charges[member->residue];
            *own = (LigandCharge){own->is_wanted, true, !member->definition,
                                  build->residues[member->residue].charge};
        }
    }
}
