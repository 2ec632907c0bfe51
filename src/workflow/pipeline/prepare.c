/* From raw structures to layered ones with a topology and a charge. */
#include "workflow/pipeline/stage.h"

#include "chem/geometry.h"
#include "io/structure_file.h"
#include "prep/define_layer.h"
#include "prep/extract.h"
#include "prep/topology.h"

#define USUAL_RADIUS_FREEZE 8.0 /* angstrom, as define-layer has it */

static const char *path_at(const json_t *paths, size_t index) {
    return json_string_value(json_array_get(paths, index));
}

static void settle(Settings *settings, const char *key, json_t *value) {
    json_object_set_new(settings->values, key, value);
    json_object_set_new(settings->given, key, json_true());
}

/* Several inputs may share a name, so their numbers tell them apart. */
static char *derived_path(const Pipeline *pipeline, const char *directory, size_t index,
                          const char *tag) {
    const json_t *inputs = settings_list(&pipeline->job->settings, "input");
    g_autofree char *stem = path_stem(path_at(inputs, index));
    g_autofree char *number =
        json_array_size(inputs) > 1 ? g_strdup_printf("%zu_", index + 1) : g_strdup("");
    return g_strdup_printf("%s/%s/%s%s%s%s", pipeline->job->out_dir, directory, number, stem, tag,
                           path_is_cif(path_at(inputs, index)) ? ".cif" : ".pdb");
}

static bool extract(const Pipeline *pipeline, const Task *task, const void *input, Frames *frames,
                    Error *error) {
    (void)input, (void)frames;
    const Settings *settings = &pipeline->job->settings;
    const json_t *inputs = settings_list(settings, "input");
    json_auto_t *outputs = json_array();
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        g_autofree char *path = derived_path(pipeline, "_work/pockets", i, "_pocket");
        json_array_append_new(outputs, json_string_nocheck(path));
    }
    return stage_extract(settings, (ExtractFiles){inputs, pipeline->job->dry_run ? NULL : outputs},
                         task->log, task->summary, error);
}

static bool cut_pocket(Pipeline *pipeline, Error *error) {
    Settings *settings = &pipeline->job->settings;
    g_auto(Outcome) pocket = {0};
    if (settings_given(settings, "model_pdb") || settings_given(settings, "model_indices"))
        return fail(error, ERROR_USAGE, "leave one of them out",
                    "--center names the QM region, and so does --model-pdb or --model-indices");
    if (!pipeline_step(pipeline, &(Step){"extract", NULL, extract, NULL, NULL}, &pocket, error))
        return false;
    double total = json_get_number(pocket.summary, "total_charge");
    if (!settings_given(settings, "charge"))
        settle(settings, "charge", json_integer(lround(total)));
    else if (settings_int(settings, "charge") != lround(total))
        log_warning(&pipeline->job->log,
                    "--charge is %d, though the pocket's residues add up to %g",
                    settings_int(settings, "charge"), total);
    return true;
}

static bool build_topology(const Pipeline *pipeline, const Task *task, const void *input,
                           Frames *frames, Error *error) {
    (void)frames;
    return stage_mm_parm(&pipeline->job->settings, input, task->log, task->summary, error);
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
    for (int i = 0; i < n_atoms; i++) {
        ordered->atoms[places[i]] = given->atoms[i];
        vec_put(ordered->x, places[i], vec_at(given->x, i));
    }
    for (int i = 0; i < n_atoms; i++)
        ordered->atoms[i].ends_chain = given->atoms[i].ends_chain;
    return structure_write(to, ordered, error);
}

static bool renumber_scan(Settings *settings, const Structure *given, const int *places,
                          Error *error) {
    g_autoptr(GArray) tuples = tuples_from_texts(
        settings_list(settings, "scan_lists"), given, settings_bool(settings, "scan_one_based"),
        (TupleForm){1, 2, "write \"[(i, j, target in Å), ...]\""}, error);
    json_auto_t *lists = json_array();
    for (guint first = 0; tuples && first < tuples->len;) {
        ScanPairs pairs = scan_group(tuples, first);
        g_autoptr(GString) text = g_string_new("[");
        for (const DistanceTuple *t = pairs.tuples; t < pairs.tuples + pairs.n; t++, first++) {
            g_string_append_printf(text, "(%d,%d", places[t->atoms[0]] + 1,
                                   places[t->atoms[1]] + 1);
            for (int i = 0; i < t->n_distances; i++)
                g_string_append_printf(text, ",%.12g", t->distances[i] * ANGSTROM_PER_BOHR);
            g_string_append(text, t + 1 < pairs.tuples + pairs.n ? ")," : ")]");
        }
        json_array_append_new(lists, json_string(text->str));
    }
    settle(settings, "scan_lists", json_incref(lists));
    settle(settings, "scan_one_based", json_true());
    return tuples != NULL;
}

/* Replaces the inputs by copies in the topology's order, and the scan's atom numbers with them. */
static bool reorder(Pipeline *pipeline, const char *ordered_path, json_t *inputs, Error *error) {
    Settings *settings = &pipeline->job->settings;
    g_autoptr(Structure) given = structure_read_pdb(path_at(inputs, 0), error);
    g_autoptr(Structure) ordered = given ? structure_read_pdb(ordered_path, error) : NULL;
    if (!ordered)
        return false;
    g_autofree int *places = find_places(given, ordered);
    if (!places || settings_given(settings, "freeze_atoms") ||
        settings_given(settings, "model_indices") || settings_given(settings, "config"))
        return fail(error, ERROR_INPUT,
                    "run it again on that file, with its .parm7 as --parm and its atom numbers",
                    "the topology has other atoms than %s, or another order; %s has them",
                    path_at(inputs, 0), ordered_path);
    log_warning(&pipeline->job->log,
                "the topology has the atoms in another order, so the results count them as in %s",
                ordered_path);
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        g_autofree char *path = derived_path(pipeline, "_work/ordered", i, "");
        if (!write_reordered(path_at(inputs, i), path, places, given->n_atoms, error))
            return false;
        json_array_set_new(inputs, i, json_string_nocheck(path));
    }
    return !settings_given(settings, "scan_lists") || renumber_scan(settings, given, places, error);
}

static bool make_topology(Pipeline *pipeline, json_t *inputs, Error *error) {
    Job *job = pipeline->job;
    g_autofree char *stem = path_stem(path_at(inputs, 0));
    g_autofree char *prefix = g_build_filename(job->out_dir, "mm_parm", stem, NULL);
    g_autofree char *ordered = g_strconcat(prefix, ".pdb", NULL);
    g_autofree char *topology = g_strconcat(prefix, ".parm7", NULL);
    TopologyOptions plan = {
        .input = path_at(inputs, 0), .prefix = prefix, .pdb = ordered, .dry_run = job->dry_run};
    g_auto(Outcome) built = {0};
    if (!pipeline_step(pipeline, &(Step){"mm-parm", NULL, build_topology, &plan, NULL}, &built,
                       error))
        return false;
    settle(&job->settings, "parm", json_string_nocheck(topology));
    return job->dry_run || json_is_true(json_object_get(built.summary, "input_matches")) ||
           reorder(pipeline, ordered, inputs, error);
}

static bool write_layers(Pipeline *pipeline, const char *model, json_t *inputs, Error *error) {
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        g_autofree char *path = derived_path(pipeline, "layered", i, "_layered");
        json_auto_t *summary = json_object();
        LayerOptions plan = {.input = path_at(inputs, i),
                             .output = path,
                             .model_pdb = model,
                             .radius_freeze = USUAL_RADIUS_FREEZE};
        if (!stage_define_layer(&plan, &pipeline->job->log, summary, error))
            return false;
        json_array_set_new(inputs, i, json_string_nocheck(path));
    }
    return true;
}

static bool has_layers(const Settings *settings, const char *path, bool *layered, Error *error) {
    const char *reference = path_at(settings_list(settings, "ref_pdb"), 0);
    g_autoptr(Structure) structure =
        reference ? structure_read_pdb(reference, error) : structure_read(path, error);
    if (!structure)
        return false;
    g_autofree Layer *layers = g_new(Layer, structure->n_atoms);
    *layered = settings_bool(settings, "detect_layer") && layers_from_b_factors(structure, layers);
    return true;
}

bool pipeline_prepare(Pipeline *pipeline, json_t *inputs, Error *error) {
    const Settings *settings = &pipeline->job->settings;
    bool cuts = settings_given(settings, "center");
    bool layered = false;
    json_array_extend(inputs, (json_t *)settings_list(settings, "input"));
    if (!has_layers(settings, path_at(inputs, 0), &layered, error) ||
        (cuts && !cut_pocket(pipeline, error)))
        return false;
    g_autofree char *pocket = derived_path(pipeline, "_work/pockets", 0, "_pocket");
    const char *model = cuts ? pocket : settings_text(settings, "model_pdb");
    bool needs_topology = (model || layered) && !settings_given(settings, "parm");
    bool needs_layers = cuts || (model && !layered && !settings_given(settings, "ref_pdb"));
    pipeline->plan.builds_topology = needs_topology;
    if (needs_topology && !make_topology(pipeline, inputs, error))
        return false;
    if (pipeline->job->dry_run && (needs_topology || needs_layers))
        return json_array_clear(inputs) == 0;
    return !needs_layers || write_layers(pipeline, model, inputs, error);
}
