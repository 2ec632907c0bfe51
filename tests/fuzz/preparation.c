#include "targets.h"

#include "chem/amber_names.h"
#include "chem/residue.h"
#include "prep/foreign_names.h"
#include "prep/states.h"
#include "prep/topology/cluster.h"

gboolean fuzz_states(const GString *input) {
    static const Atom atoms[] = {
        {"CA", "HIS", "57", .chain = "A"},
        {"CA", "ASP", "102", .chain = "A", .insertion = "B"},
        {"O", "HOH", "301", .chain = "W"},
    };
    Error error;
    const State *states[G_N_ELEMENTS(atoms)] = {0};
    g_autoptr(Structure) structure = structure_with_room(G_N_ELEMENTS(atoms));
    for (size_t i = 0; i < G_N_ELEMENTS(atoms); i++)
        structure_append(structure, &atoms[i], (Vec){0, 0, 0});
    return states_parse(structure, input->str, states, &error);
}

gboolean fuzz_definition(const GString *input) {
    Error error;
    g_autoptr(GHashTable) table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return definition_parse(input->str, table, &error);
}

static void complete_ligands(Build *build) {
    Error error;
    for (int r = 0; r < build->n_residues; r++)
        build->residues[r].lacks_template |=
            !residue_is_plain_amino_acid(build_first_atom(build, r)->residue_name);
    g_autoptr(GArray) clusters = clusters_find(build, &error);
    for (guint i = 0; clusters && i < clusters->len; i++)
        if (cluster_assign_bonds(build, &g_array_index(clusters, Cluster, i), &error))
            cluster_assign_charges(build, &g_array_index(clusters, Cluster, i), build->charges,
                                   &error);
}

void fuzz_prepare(const Structure *structure) {
    Error error;
    Log log = {0};
    g_autoptr(GHashTable) none = residue_map_parse(NULL, &error);
    g_autoptr(GArray) states = g_array_new(FALSE, FALSE, sizeof(StateResult));
    TopologyOptions options = {.templates = (const char *[]){NULL},
                               .end_chains_at_gaps = true,
                               .add_hydrogens = true,
                               .ph = 7,
                               .dry_run = true};
    for (int i = 0; i < structure->n_atoms; i++)
        if (!structure->atoms[i].number)
            return;
    Build build = {.options = &options,
                   .log = &log,
                   .structure = foreign_names_translate(structure),
                   .charges = none,
                   .aliases = none};
    amber_end_chains(build.structure);
    g_autofree bool *fills_gap = build_cap_gaps(&build);
    build_index(&build, fills_gap);
    if (build_name_ions(&build, &error) && build_choose_states(&build, states, &error))
        complete_ligands(&build);
    build_index_clear(&build);
    structure_free(build.structure);
}
