#include "prep/topology/steps.h"

#include "base/file.h"
#include "base/text.h"
#include "chem/amber_names.h"
#include "chem/residue.h"
#include "io/parm7.h"
#include "io/structure_file.h"
#include "prep/atom_order.h"
#include "prep/structures.h"

static void build_clear(Build *build) {
    scratch_close(&build->scratch);
    structure_free(build->structure);
    g_clear_pointer(&build->disulfides, g_array_unref);
    g_clear_pointer(&build->charges, g_hash_table_unref);
    g_string_free(build->force_field, TRUE);
    g_string_free(build->additions, TRUE);
    g_hash_table_unref(build->aliases);
    g_string_free(build->links, TRUE);
    build_index_clear(build);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Build, build_clear)

static Build build_start(const TopologyOptions *options, Log *log) {
    return (Build){
        .options = options,
        .log = log,
        .force_field = g_string_new(""),
        .additions = g_string_new(""),
        .aliases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .links = g_string_new(""),
    };
}

static bool read_charges(Build *build, double *total, Error *error) {
    const char *text = build->options->ligand_charge;
    bool is_total = text && span_to_double(span_of(text), total) && fabs(*total) < 1000;
    build->total_charge = is_total ? total : NULL;
    build->charges = residue_map_parse(is_total ? NULL : text, error);
    if (!build->charges)
        error_prefix(error, "--ligand-charge: ");
    return build->charges != NULL;
}

/* Judged as a calculation will judge it, and by the positions. */
static bool input_matches(const char *path, const Structure *built) {
    Error error;
    int n_renamed = 0;
    g_autoptr(Structure) given = structure_read_pdb(path, &error);
    bool same = given && check_atom_order(given, built, &n_renamed, &error);
    for (int i = 0; same && i < built->n_atoms; i++)
        same = box_distance(&built->box, vec_sub(vec_at(given->x, i), vec_at(built->x, i))) < 0.02;
    return same;
}

static char *choose_pdb(const Build *build, bool matches) {
    const TopologyOptions *options = build->options;
    if (options->pdb && !path_is_same(options->pdb, options->input))
        return g_strdup(options->pdb);
    return matches && !options->pdb ? NULL : g_strconcat(options->prefix, "_parm.pdb", NULL);
}

static void describe(const Build *build, const Topology *topology, TopologyResult *result) {
    int n_residues = 0;
    g_autofree int *starts = structure_residue_starts(topology->names, &n_residues);
    g_autofree double *by_residue = g_new0(double, n_residues);
    double charge = 0;
    for (int r = 0; r < n_residues; r++) {
        for (int i = starts[r]; i < starts[r + 1]; i++)
            by_residue[r] += topology->charge[i];
        charge += by_residue[r];
        if (build->residues[r].whole) /* bonded residues share their partial charges */
            by_residue[r] = build->residues[r].charge;
    }
    build_describe_metals(build, by_residue, result->metals);
    charge = round(charge * 1000) / 1000 + 0.0; /* never -0 */
    if (fabs(charge - round(charge)) > 0.05)
        log_warning(build->log,
                    "the charges sum to %g, not to a whole number: a template is used without its "
                    "partner, as at the end of a chain",
                    charge);
    log_line(build->log, LOG_MILESTONE,
             "Topology: %d atoms, %d residue%s, %u disulfide%s, charge %g", topology->n_atoms,
             n_residues, plural_ending(n_residues), build->disulfides->len,
             plural_ending(build->disulfides->len), charge);
    result->n_atoms = topology->n_atoms;
    result->n_residues = n_residues;
    result->n_disulfides = (int)build->disulfides->len;
    result->total_charge = charge;
}

static bool write_restart(const char *path, const Structure *built, Error *error) {
    g_autoptr(GString) text = g_string_new("");
    g_string_printf(text, "default_name\n%6d\n", built->n_atoms);
    for (int i = 0, n = 3 * built->n_atoms; i < n; i++)
        g_string_append_printf(text, "%12.7f%s", built->x[i] * ANGSTROM_PER_BOHR,
                               i % 6 == 5 || i == n - 1 ? "\n" : "");
    return file_write_anywhere(path, text, error);
}

static bool deliver(Build *build, TopologyResult *result, Error *error) {
    const TopologyOptions *options = build->options;
    g_autofree char *made = scratch_path(&build->scratch, "system.parm7");
    g_autoptr(Topology) topology = parm7_read(made, error);
    g_autoptr(Structure) built = topology ? build_review(build, topology, error) : NULL;
    if (!built)
        return false;
    built->box = build->box;
    result->input_matches = !options->frame && input_matches(options->input, built);
    result->parm7 = g_strconcat(options->prefix, ".parm7", NULL);
    result->rst7 = g_strconcat(options->prefix, ".rst7", NULL);
    result->pdb = choose_pdb(build, result->input_matches);
    result->written = strings_new();
    g_ptr_array_add(result->written, g_canonicalize_filename(result->parm7, NULL));
    g_ptr_array_add(result->written, g_canonicalize_filename(result->rst7, NULL));
    if (!scratch_copy_out(&build->scratch, "system.parm7", result->parm7, error) ||
        !write_restart(result->rst7, built, error) ||
        (result->pdb &&
         !write_with_cif_copy(result->pdb, built, options->input, result->written, error)))
        return false;
    describe(build, topology, result);
    for (guint i = 0; i < result->written->len; i++)
        log_line(build->log, LOG_MILESTONE, "Output: %s", (char *)result->written->pdata[i]);
    if (!result->input_matches)
        log_line(build->log, LOG_MILESTONE,
                 "The input's atoms are not those of the topology: go on with %s", result->pdb);
    return true;
}

static bool run_steps(Build *build, TopologyResult *result, Error *error) {
    result->ligands = g_array_new(FALSE, FALSE, sizeof(LigandResult));
    result->states = g_array_new(FALSE, FALSE, sizeof(StateResult));
    result->metals = g_array_new(FALSE, FALSE, sizeof(MetalResult));
    result->flips = g_array_new(FALSE, FALSE, sizeof(AtomLabel));
    if (build->options->flip_side_chains)
        build_flip_side_chains(build, result->flips);
    build_warn_of_unused(build, build->charges, "--ligand-charge");
    return build_load_libraries(build, error) && build_name_ions(build, error) &&
           build_choose_states(build, result->states, error) && build_find_unknown(build, error) &&
           build_ligands(build, result->ligands, error) &&
           (build->options->dry_run ||
            (build_run_leap(build, error) && deliver(build, result, error)));
}

static void keep_log(const Build *build, Error *error) {
    g_autofree char *path = g_strconcat(build->options->prefix, "_build.log", NULL);
    Error unwritten;
    if (build->options->dry_run || !build->scratch.log->len || error->kind == ERROR_INTERRUPTED ||
        !file_write_anywhere(path, build->scratch.log, &unwritten))
        return;
    g_autofree char *note = g_strdup_printf(" (the log is %s)", path);
    g_strlcat(error->message, note, sizeof error->message);
}

void topology_result_clear(TopologyResult *result) {
    for (guint i = 0; result->ligands && i < result->ligands->len; i++) {
        LigandResult *ligand = &g_array_index(result->ligands, LigandResult, i);
        g_free(ligand->name);
        g_free(ligand->formula);
        g_free(ligand->mol2);
        g_free(ligand->frcmod);
        g_ptr_array_unref(ligand->links);
    }
    for (guint i = 0; result->metals && i < result->metals->len; i++)
        g_array_unref(g_array_index(result->metals, MetalResult, i).ligands);
    g_clear_pointer(&result->metals, g_array_unref);
    g_clear_pointer(&result->states, g_array_unref);
    g_clear_pointer(&result->flips, g_array_unref);
    g_clear_pointer(&result->ligands, g_array_unref);
    g_free(result->parm7);
    g_free(result->rst7);
    g_free(result->pdb);
    g_clear_pointer(&result->written, g_ptr_array_unref);
}

void topology_judge_ligands(const Structure *structure, LigandCharge *charges) {
    TopologyOptions options = {.templates = (const char *[]){NULL}};
    Log silent = {0};
    Error error;
    g_auto(Build) build = build_start(&options, &silent);
    g_autofree bool *fills_gap = g_new0(bool, structure->n_atoms);
    build.charges = residue_map_parse(NULL, &error);
    build.structure = structure_with_room(structure->n_atoms);
    structure_append_range(build.structure, structure, 0, structure->n_atoms);
    amber_end_chains(build.structure);
    build_index(&build, fills_gap);
    build_judge_ligands(&build, charges);
}

bool stage_topology(const TopologyOptions *options, Log *log, TopologyResult *result,
                    Error *error) {
    double total_charge = 0;
    g_auto(Build) build = build_start(options, log);
    g_autofree char *directory = g_path_get_dirname(options->prefix);
    bool keep = options->keep_scratch && !options->dry_run;
    if (!read_charges(&build, &total_charge, error) || !build_read_input(&build, error) ||
        (!options->dry_run && !directory_create(directory, error)) ||
        !amber_tools_present(log, error) || !scratch_open(&build.scratch, keep, error))
        return false;
    if (keep)
        log_line(log, LOG_MILESTONE, "Working files: %s", build.scratch.directory);
    if (!run_steps(&build, result, error)) {
        keep_log(&build, error);
        return false;
    }
    return true;
}
