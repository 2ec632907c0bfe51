#include "workflow/pipeline/prepare.h"

#include "io/structure_file.h"
#include "prep/define_layer.h"
#include "prep/snapshot.h"
#include "workflow/pipeline/solvation.h"
#include "workflow/pipeline/stage.h"

typedef struct {
    Pipeline *pipeline;
    const PreparationOptions *options;
    Preparation *result;
} Preparer;

void preparation_clear(Preparation *preparation) {
    g_clear_pointer(&preparation->inputs, g_ptr_array_unref);
    g_free(preparation->topology);
    structure_free(preparation->given);
    g_free(preparation->places);
}

/* Several inputs may share a name, so their numbers tell them apart. */
static char *derived_path(const Preparer *preparer, const char *directory, guint index,
                          const char *tag) {
    const char *const *inputs = preparer->options->inputs;
    g_autofree char *stem = path_stem(inputs[index]);
    g_autofree char *number = inputs[1] ? g_strdup_printf("%u_", index + 1) : g_strdup("");
    return g_strdup_printf("%s/%s/%s%s%s%s", preparer->pipeline->task.place.directory, directory,
                           number, stem, tag, path_is_cif(inputs[index]) ? ".cif" : ".pdb");
}

static char *pocket_path(const Preparer *preparer, guint index) {
    return derived_path(preparer, "_work/pockets", index, "_pocket");
}

static void replace_input(Preparation *result, guint index, char *path) {
    g_free(result->inputs->pdata[index]);
    result->inputs->pdata[index] = path;
}

static bool run_extract(const Pipeline *pipeline, const Task *task, const void *input,
                        StageRecord *record, Error *error) {
    const Preparer *preparer = input;
    ExtractOptions options = preparer->options->pocket;
    g_auto(GStrv) outputs = g_new0(char *, strings_count(preparer->options->inputs) + 1);
    g_auto(ExtractResult) result = {0};
    options.images_quietly = true;
    options.inputs = preparer->options->inputs;
    for (guint i = 0; options.inputs[i]; i++)
        outputs[i] = pocket_path(preparer, i);
    options.outputs = pipeline->dry_run ? NULL : (const char *const *)outputs;
    bool ok = stage_extract(&options, task->log, &result, error);
    record->pocket_charge = result.charge.total;
    return ok;
}

static bool cut_pocket(const Preparer *preparer, Error *error) {
    const SystemOptions *system = &preparer->options->system;
    g_auto(StageRecord) record = {0};
    if (system->qm_pdb || system->qm_atoms || system->qm_selection)
        return fail(
            error, ERROR_USAGE, "leave one of them out",
            "--center names the QM region, and so does --model, --model-pdb or --model-indices");
    if (!pipeline_run_stages(preparer->pipeline, 1,
                             &(Stage){STAGE_EXTRACT, run_extract, preparer, .name = "extract"},
                             &record, error))
        return false;
    preparer->result->has_charge = !system->has_charge;
    preparer->result->charge = (int)lround(record.pocket_charge);
    if (system->has_charge && system->charge != preparer->result->charge)
        log_warning(preparer->pipeline->task.log,
                    "--charge is %d, though the pocket's residues add up to %g", system->charge,
                    record.pocket_charge);
    return true;
}

static bool run_topology(const Pipeline *pipeline, const Task *task, const void *options,
                         StageRecord *record, Error *error) {
    (void)pipeline;
    g_auto(TopologyResult) result = {0};
    bool ok = stage_topology(options, task->log, &result, error);
    record->input_matches = result.input_matches;
    /* These change the atoms, so `all` lacks them. */
    if (!ok && g_regex_match_simple("--(add-h|chains|drop)", error->hint, 0, 0))
        g_strlcat(error->hint,
                  "; for that, first run `mlmm mm-parm` (prepare_amber_topology), and then give "
                  "its PDB file and --parm here",
                  sizeof error->hint);
    return ok;
}

static char *position_key(const Structure *structure, int atom) {
    Vec p = vec_scale(1000 * ANGSTROM_PER_BOHR, vec_at(structure->x, atom));
    return g_strdup_printf("%ld %ld %ld", lround(p.x), lround(p.y), lround(p.z));
}

/* By atom of `given`, its place in `ordered`. tleap sorts a residue's atoms, and moves none. */
static int *find_places(const Structure *given, const Structure *ordered) {
    g_autoptr(GHashTable) atoms = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree int *places = g_new(int, given->n_atoms);
    if (given->n_atoms != ordered->n_atoms)
        return NULL;
    for (int i = 0; i < ordered->n_atoms; i++)
        g_hash_table_insert(atoms, position_key(ordered, i), &ordered->atoms[i]);
    for (int i = 0; i < given->n_atoms; i++) {
        g_autofree char *key = position_key(given, i);
        const Atom *twin = g_hash_table_lookup(atoms, key);
        if (!twin)
            return NULL;
        places[i] = (int)(twin - ordered->atoms);
        g_hash_table_remove(atoms, key);
    }
    return g_steal_pointer(&places);
}

static bool write_reordered(const char *from, const char *to, const int *places, int n_atoms,
                            Error *error) {
    g_autoptr(Structure) given = structure_read_pdb(from, error);
    if (!given)
        return false;
    if (given->n_atoms != n_atoms)
        return fail(error, ERROR_INPUT, "give structures with the same atoms in the same order",
                    "%s has %d atoms, and the first structure %d", from, given->n_atoms, n_atoms);
    g_autoptr(Structure) ordered = structure_new(n_atoms);
    ordered->box = given->box;
    for (int i = 0; i < n_atoms; i++) {
        ordered->atoms[places[i]] = given->atoms[i];
        vec_put(ordered->x, places[i], vec_at(given->x, i));
    }
    for (int i = 0; i < n_atoms; i++)
        ordered->atoms[i].ends_chain = given->atoms[i].ends_chain;
    return structure_write(to, ordered, error);
}

/* Replaces the inputs by copies in the topology's order. */
static bool reorder(const Preparer *preparer, const char *ordered_path, Error *error) {
    Preparation *result = preparer->result;
    const char *const *inputs = preparer->options->inputs;
    result->given = structure_read_pdb(inputs[0], error);
    g_autoptr(Structure) ordered = result->given ? structure_read_pdb(ordered_path, error) : NULL;
    if (!ordered)
        return false;
    /* As mm-parm has done. */
    snapshot_make_whole(result->given, &(SnapshotOptions){.path = inputs[0]}, &(Log){0});
    result->places = find_places(result->given, ordered);
    if (!result->places || preparer->options->atoms_are_numbered)
        return fail(error, ERROR_INPUT,
                    "run it again on that file, with its .parm7 as --parm and its atom numbers",
                    "the topology has other atoms than %s, or another order; %s has them",
                    inputs[0], ordered_path);
    log_warning(preparer->pipeline->task.log,
                "the topology has the atoms in another order, so the results count them as in %s",
                ordered_path);
    for (guint i = 0; inputs[i]; i++) {
        replace_input(result, i, derived_path(preparer, "_work/ordered", i, ""));
        if (!write_reordered(inputs[i], result->inputs->pdata[i], result->places, ordered->n_atoms,
                             error))
            return false;
    }
    return true;
}

static bool make_topology(const Preparer *preparer, Error *error) {
    Pipeline *pipeline = preparer->pipeline;
    TopologyOptions options = preparer->options->topology;
    g_autofree char *stem = path_stem(preparer->options->inputs[0]);
    g_autofree char *prefix =
        g_build_filename(pipeline->task.place.directory, "mm_parm", stem, NULL);
    g_autofree char *ordered = g_strconcat(prefix, ".pdb", NULL);
    g_auto(StageRecord) record = {0};
    options.input = preparer->options->inputs[0];
    options.images_quietly = true;
    options.prefix = prefix;
    options.pdb = ordered;
    options.dry_run = pipeline->dry_run;
    preparer->result->topology = g_strconcat(prefix, ".parm7", NULL);
    return pipeline_run_stages(pipeline, 1,
                               &(Stage){STAGE_TOPOLOGY, run_topology, &options, .name = "mm-parm"},
                               &record, error) &&
           (pipeline->dry_run || record.input_matches || reorder(preparer, ordered, error));
}

static bool write_layers(const Preparer *preparer, const char *region, Error *error) {
    Preparation *result = preparer->result;
    for (guint i = 0; i < result->inputs->len; i++) {
        g_autofree char *path = derived_path(preparer, "layered", i, "_layered");
        LayerOptions options = {.source.input = result->inputs->pdata[i],
                                .output = path,
                                .model_pdb = region,
                                .radius_freeze = USUAL_MOVABLE_RADIUS};
        LayerCounts counts;
        if (!stage_define_layer(&options, preparer->pipeline->task.log, &counts, error))
            return false;
        replace_input(result, i, g_steal_pointer(&path));
    }
    return true;
}

static bool has_layers(const PreparationOptions *options, bool *layered, Error *error) {
    const char *reference = options->system.reference;
    g_autoptr(Structure) structure = reference ? structure_read_pdb(reference, error)
                                               : structure_read(options->inputs[0], error);
    if (!structure)
        return false;
    g_autofree Layer *layers = g_new(Layer, structure->n_atoms);
    *layered = options->system.detect_layers && layers_from_b_factors(structure, layers);
    return true;
}

bool pipeline_prepare(Pipeline *pipeline, const PreparationOptions *options, Preparation *result,
                      Error *error) {
    Preparer preparer = {pipeline, options, result};
    bool cuts = options->pocket.centre != NULL;
    bool layered = false;
    result->inputs = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    for (const char *const *input = options->inputs; *input; input++)
        g_ptr_array_add(result->inputs, g_strdup(*input));
    if (!has_layers(options, &layered, error) || (cuts && !cut_pocket(&preparer, error)))
        return false;
    g_autofree char *pocket = pocket_path(&preparer, 0);
    const char *region = cuts ? pocket : options->system.qm_pdb;
    bool needs_topology =
        (region || layered || options->system.qm_selection) && !options->system.topology;
    bool needs_layers = cuts || (region && !layered && !options->system.reference);
    if (needs_topology && !make_topology(&preparer, error))
        return false;
    if (pipeline->dry_run && (needs_topology || needs_layers))
        g_ptr_array_set_size(result->inputs, 0);
    return (!needs_layers || write_layers(&preparer, region, error)) &&
           (!needs_topology || !options->solvates || pipeline->dry_run ||
            options->system.reference ||
            pipeline_solvate(pipeline, options->system, result->inputs, &result->topology, error));
}
