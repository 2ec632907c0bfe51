#include "prep/extract.h"

#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "chem/element.h"
#include "chem/geometry.h"
#include "chem/selection.h"
#include "cli/job.h"
#include "cli/summary.h"
#include "io/structure_file.h"
#include "prep/atom_order.h"
#include "prep/pocket_charge.h"
#include "prep/structures.h"

#include <string.h>

#define CAP_LENGTH (1.09 * BOHR_PER_ANGSTROM)

static const char *path_at(const json_t *paths, size_t index) {
    return json_string_value(json_array_get(paths, index));
}

static GPtrArray *read_inputs(const json_t *paths, Log *log, Error *error) {
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)structure_free);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        Structure *structure = read_one_conformer(path_at(paths, i), log, error);
        if (!structure)
            return NULL;
        g_ptr_array_add(inputs, structure);
        if (i > 0 && !check_same_atoms(structure, path_at(paths, i), inputs->pdata[0],
                                       path_at(paths, 0), log, error))
            return NULL;
    }
    return g_steal_pointer(&inputs);
}

static bool select_by_residues(const Structure *structure, const char *flag, const char *list,
                               bool *mask, Log *log, Error *error) {
    g_autoptr(GString) ambiguous = g_string_new("");
    if (list && !select_residues(structure, list, mask, ambiguous, error)) {
        error_prefix(error, "%s: ", flag);
        return false;
    }
    if (ambiguous->len)
        log_warning(log, "%s: %s, and all are taken; write A:123 for one", flag, ambiguous->str);
    return true;
}

static bool select_centre(const Structure *structure, const char *centre, bool *mask, Log *log,
                          Error *error) {
    if (!g_file_test(centre, G_FILE_TEST_IS_REGULAR) || !path_suffix(centre)[0])
        return select_by_residues(structure, "--center", centre, mask, log, error) &&
               (memchr(mask, true, (size_t)structure->n_atoms) ||
                fail(error, ERROR_USAGE, "name a residue", "--center is empty"));
    g_autoptr(Structure) part = structure_read_pdb(centre, error);
    if (!part || select_coincident(structure, part, mask, error))
        return part != NULL;
    error_prefix(error, "%s: ", centre);
    return false;
}

/* A name without a charge stands for a neutral residue. */
static GHashTable *read_modified(const char *text, Error *error) {
    g_auto(GStrv) entries = g_strsplit(text ? text : "", ",", -1);
    g_autoptr(GString) whole = g_string_new("");
    for (char **entry = entries; *entry; entry++)
        g_string_append_printf(whole, "%s%s,", *entry, strpbrk(*entry, ":=") ? "" : ":0");
    GHashTable *map = residue_map_parse(whole->str, error);
    if (!map)
        error_prefix(error, "--modified-residue: ");
    return map;
}

static Pocket *choose_pocket(const Settings *settings, const GPtrArray *inputs,
                             GHashTable *modified, Log *log, Error *error) {
    const Structure *first = inputs->pdata[0];
    g_autofree bool *centre = g_new0(bool, first->n_atoms);
    g_autofree bool *named = g_new0(bool, first->n_atoms);
    if (!select_centre(first, settings_text(settings, "center"), centre, log, error) ||
        !select_by_residues(first, "--selected-resn", settings_text(settings, "selected_resn"),
                            named, log, error))
        return NULL;
    PocketRules rules = {settings_real(settings, "radius") * BOHR_PER_ANGSTROM,
                         settings_real(settings, "radius_het2het") * BOHR_PER_ANGSTROM,
                         settings_bool(settings, "include_h2o"),
                         settings_bool(settings, "exclude_backbone"), modified};
    Pocket *pocket = pocket_new(first, &rules, centre);
    for (guint i = 0; i < inputs->len; i++)
        pocket_add_contacts(pocket, ((const Structure *)inputs->pdata[i])->x);
    pocket_add_residues(pocket, named);
    pocket_finish(pocket);
    return pocket;
}

static GArray *choose_caps(const Pocket *pocket, Log *log) {
    g_autoptr(GArray) cuts = pocket_cuts(pocket);
    GArray *caps = g_array_new(FALSE, FALSE, sizeof(PocketCut));
    Examples open = {0};
    for (guint i = 0; i < cuts->len; i++) {
        PocketCut cut = g_array_index(cuts, PocketCut, i);
        if (cut.capped)
            g_array_append_val(caps, cut);
        else
            examples_add(&open, "%s", atom_label(pocket->structure, cut.inner).text);
    }
    if (open.count)
        log_warning(log,
                    "only carbons of trimmed residues are capped, so a cut bond stays open at %s",
                    open.text);
    return caps;
}

/* The pocket in each of `count` inputs, as models. */
static Structure *assemble(const Pocket *pocket, const GArray *caps, Structure *const *inputs,
                           int count, int n_kept) {
    Structure *out = structure_with_room(count * (n_kept + (int)caps->len));
    out->from_cif = inputs[0]->from_cif;
    for (int model = 0; model < count; model++) {
        g_autoptr(Structure) part = structure_subset(inputs[model], pocket->kept);
        part->atoms[n_kept - 1].ends_chain = true;
        for (int i = 0; i < n_kept; i++)
            structure_append(out, &part->atoms[i], vec_at(part->x, i))->model = model;
        for (guint i = 0; i < caps->len; i++) {
            const double *x = inputs[model]->x;
            PocketCut cut = g_array_index(caps, PocketCut, i);
            Vec bond = vec_between(x, cut.inner, cut.outer);
            Atom cap = {"HL",           CAP_RESIDUE,    .chain = "L",  .number = HYDROGEN,
                        .model = model, .hetero = true, .occupancy = 1};
            g_snprintf(cap.residue_number, sizeof cap.residue_number, "%u", i + 1);
            structure_append(
                out, &cap,
                vec_add(vec_at(x, cut.inner), vec_scale(CAP_LENGTH / vec_norm(bond), bond)));
        }
    }
    return out;
}

static bool write_pockets(const Pocket *pocket, const GArray *caps, const GPtrArray *inputs,
                          ExtractFiles files, int n_kept, json_t *written, Error *error) {
    size_t n_outputs = json_array_size(files.outputs);
    for (size_t i = 0; i < n_outputs; i++) {
        g_autoptr(Structure) out = assemble(pocket, caps, (Structure *const *)inputs->pdata + i,
                                            n_outputs == 1 ? (int)inputs->len : 1, n_kept);
        if (!write_with_companion(path_at(files.outputs, i), out, path_at(files.inputs, i), written,
                                  error))
            return false;
    }
    return true;
}

/* Returns the number of atoms that are kept. */
static int describe(const Pocket *pocket, const Log *log, json_t *summary) {
    json_t *labels = json_array();
    g_autoptr(GString) line = g_string_new("Residues:");
    int n_kept = 0;
    int n_raw = 0;
    for (const PocketResidue *residue = pocket->residues;
         residue < pocket->residues + pocket->n_residues; residue++) {
        if (!residue->selected)
            continue;
        AtomLabel label = residue_label(&pocket->structure->atoms[residue->start]);
        g_string_append_printf(line, "%s %s", n_raw ? "," : "", label.text);
        json_array_append_new(labels, json_text(label.text));
        n_raw += residue->end - residue->start;
        for (int i = residue->start; i < residue->end; i++)
            n_kept += pocket->kept[i];
    }
    log_line(log, LOG_PROGRESS, "%s", line->str);
    log_line(log, LOG_MILESTONE, "Pocket: %d atoms in %zu residues (%d before trimming)", n_kept,
             json_array_size(labels), n_raw);
    json_object_update_new(summary, json_pack("{s:i, s:i, s:o}", "n_atoms_raw", n_raw,
                                              "n_atoms_extracted", n_kept, "residues", labels));
    return n_kept;
}

bool stage_extract(const Settings *settings, ExtractFiles files, Log *log, json_t *summary,
                   Error *error) {
    const char *ligands = settings_text(settings, "ligand_charge");
    g_autoptr(GHashTable) modified =
        read_modified(settings_text(settings, "modified_residue"), error);
    g_autoptr(GPtrArray) inputs = modified ? read_inputs(files.inputs, log, error) : NULL;
    g_autoptr(Pocket) pocket =
        inputs ? choose_pocket(settings, inputs, modified, log, error) : NULL;
    if (!pocket)
        return false;
    g_autoptr(GArray) caps = settings_bool(settings, "add_linkh")
                                 ? choose_caps(pocket, log)
                                 : g_array_new(FALSE, FALSE, sizeof(PocketCut));
    json_auto_t *written = json_array();
    int n_kept = describe(pocket, log, summary);
    if (!pocket_charge(pocket, ligands, log, summary, error) ||
        !write_pockets(pocket, caps, inputs, files, n_kept, written, error))
        return false;
    json_t *names = json_object();
    json_t *input_files = json_array();
    for (size_t i = 0; i < json_array_size(written); i++) {
        g_autofree char *name = g_path_get_basename(path_at(written, i));
        json_object_set_new(names, name, json_string(name));
        log_line(log, LOG_MILESTONE, "Output: %s", path_at(written, i));
    }
    for (size_t i = 0; i < inputs->len; i++)
        json_array_append_new(input_files, json_text(path_at(files.inputs, i)));
    json_object_update_new(
        summary, json_pack("{s:s, s:i, s:o, s:f, s:b, s:b, s:o, s:o, s:o, s:O}", "status", "ok",
                           "n_link_hydrogens", (int)caps->len, "center",
                           json_text(settings_text(settings, "center")), "radius",
                           settings_real(settings, "radius"), "exclude_backbone",
                           pocket->rules.without_backbone, "include_h2o", pocket->rules.with_water,
                           "ligand_charge_input", json_text(ligands), "input_files", input_files,
                           "files", names, "output_files", written));
    return true;
}

static json_t *default_outputs(const json_t *inputs) {
    json_t *outputs = json_array();
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        g_autofree char *stem = path_stem(path_at(inputs, i));
        g_autofree char *path = json_array_size(inputs) > 1 ? g_strdup_printf("pocket_%s.pdb", stem)
                                                            : g_strdup("pocket.pdb");
        json_array_append_new(outputs, json_string_nocheck(path));
    }
    return outputs;
}

static bool check_outputs(const json_t *inputs, const json_t *outputs, Error *error) {
    const char *hint = "give -o one new file for all inputs, or one for each";
    size_t count = json_array_size(outputs);
    if (count != 1 && count != json_array_size(inputs))
        return fail(error, ERROR_USAGE, hint, "there are %zu outputs for %zu inputs", count,
                    json_array_size(inputs));
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < json_array_size(inputs); j++)
            if (path_is_same(path_at(outputs, i), path_at(inputs, j)) ||
                (j < i && strcmp(path_at(outputs, i), path_at(outputs, j)) == 0))
                return fail(error, ERROR_USAGE, hint, "%s would replace an input or another output",
                            path_at(outputs, i));
    return true;
}

bool run_extract(Job *job, Error *error) {
    double started = system_seconds();
    const Settings *settings = &job->settings;
    const json_t *inputs = settings_list(settings, "input");
    json_auto_t *defaults = default_outputs(inputs);
    const json_t *outputs =
        settings_given(settings, "output") ? settings_list(settings, "output") : defaults;
    if (!check_outputs(inputs, outputs, error) ||
        !stage_extract(settings, (ExtractFiles){inputs, job->dry_run ? NULL : outputs}, &job->log,
                       job->summary, error))
        return false;
    g_autofree char *directory = g_path_get_dirname(path_at(outputs, 0));
    Job beside = *job;
    beside.out_dir = directory;
    return job->dry_run || !settings_bool(settings, "out_json") ||
           summary_write(&beside, NULL, system_seconds() - started, error);
}
