#include "prep/extract.h"

#include "base/file.h"
#include "chem/element.h"
#include "chem/geometry.h"
#include "chem/selection.h"
#include "chem/units.h"
#include "io/parm7.h"
#include "io/structure_file.h"
#include "prep/atom_order.h"
#include "prep/snapshot.h"
#include "prep/structures.h"

#include <string.h>

#define CAP_LENGTH (1.09 * BOHR_PER_ANGSTROM)

static GPtrArray *read_inputs(const ExtractOptions *options, Log *log, Error *error) {
    const char *const *paths = options->inputs;
    StructureSource source = options->source;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)structure_free);
    for (size_t i = 0; paths[i]; i++) {
        source.input = paths[i];
        Structure *structure = source_read_conformer(&source, log, error);
        if (!structure)
            return NULL;
        g_ptr_array_add(inputs, structure);
        if (i > 0 && !check_same_atoms(structure, paths[i], inputs->pdata[0], paths[0], log, error))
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

static Pocket *choose_pocket(const ExtractOptions *options, const GPtrArray *inputs,
                             GHashTable *modified, Log *log, Error *error) {
    const Structure *first = inputs->pdata[0];
    g_autofree bool *centre = g_new0(bool, first->n_atoms);
    g_autofree bool *named = g_new0(bool, first->n_atoms);
    if (!select_centre(first, options->centre, centre, log, error) ||
        !select_by_residues(first, "--selected-resn", options->selected, named, log, error))
        return NULL;
    for (guint i = 0; i < inputs->len; i++)
        snapshot_make_whole(
            inputs->pdata[i],
            &(SnapshotOptions){options->inputs[i], .region = centre, .alike = i ? first : NULL},
            options->images_quietly ? &(Log){0} : log);
    PocketRules rules = {options->radius * BOHR_PER_ANGSTROM,
                         options->hetero_radius * BOHR_PER_ANGSTROM, options->with_water,
                         options->without_backbone, modified};
    Pocket *pocket = pocket_new(first, &rules, centre);
    for (guint i = 0; i < inputs->len; i++)
        pocket_add_contacts(pocket, ((const Structure *)inputs->pdata[i])->x);
    pocket_add_residues(pocket, named);
    pocket_finish(pocket);
    return pocket;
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
            Edge cut = g_array_index(caps, Edge, i);
            Vec bond = vec_between(x, cut.a, cut.b);
            Atom cap = {"HL",           CAP_RESIDUE,    .chain = "L",  .number = HYDROGEN,
                        .model = model, .hetero = true, .occupancy = 1};
            g_snprintf(cap.residue_number, sizeof cap.residue_number, "%u", i + 1);
            structure_append(
                out, &cap, vec_add(vec_at(x, cut.a), vec_scale(CAP_LENGTH / vec_norm(bond), bond)));
        }
    }
    return out;
}

static bool write_pockets(const Pocket *pocket, const GArray *caps, const GPtrArray *inputs,
                          const ExtractOptions *options, int n_kept, GPtrArray *written,
                          Error *error) {
    size_t n_outputs = options->outputs ? strings_count(options->outputs) : 0;
    for (size_t i = 0; i < n_outputs; i++) {
        g_autoptr(Structure) out = assemble(pocket, caps, (Structure *const *)inputs->pdata + i,
                                            n_outputs == 1 ? (int)inputs->len : 1, n_kept);
        if (!write_with_cif_copy(options->outputs[i], out, options->inputs[i], written, error))
            return false;
    }
    return true;
}

static void count_atoms(const Pocket *pocket, const Log *log, ExtractResult *result) {
    g_autoptr(GString) line = g_string_new("Residues:");
    int n_kept = 0;
    int n_raw = 0;
    for (const PocketResidue *residue = pocket->residues;
         residue < pocket->residues + pocket->n_residues; residue++) {
        for (int i = residue->start; i < residue->end; i++) {
            n_kept += pocket->kept[i];
            n_raw += residue->selected || pocket->kept[i];
        }
        if (!residue->selected)
            continue;
        AtomLabel label = residue_label(&pocket->structure->atoms[residue->start]);
        g_string_append_printf(line, "%s %s", result->residues->len ? "," : "", label.text);
        g_ptr_array_add(result->residues, g_strdup(label.text));
    }
    log_line(log, LOG_PROGRESS, "%s", line->str);
    log_line(log, LOG_MILESTONE, "Pocket: %d atoms in %u residues (%d before trimming)", n_kept,
             result->residues->len, n_raw);
    result->n_atoms = n_kept;
    result->n_atoms_untrimmed = n_raw;
}

void extract_result_clear(ExtractResult *result) {
    g_clear_pointer(&result->residues, g_ptr_array_unref);
    g_clear_pointer(&result->charge.by_ion, g_array_unref);
    g_clear_pointer(&result->charge.by_ligand, g_array_unref);
    g_clear_pointer(&result->written, g_ptr_array_unref);
}

bool stage_extract(const ExtractOptions *options, Log *log, ExtractResult *result, Error *error) {
    g_autoptr(GHashTable) modified = read_modified(options->modified, error);
    g_autoptr(GPtrArray) inputs = modified ? read_inputs(options, log, error) : NULL;
    g_autoptr(Pocket) pocket = inputs ? choose_pocket(options, inputs, modified, log, error) : NULL;
    const char *parm = options->source.topology;
    g_autoptr(Topology) topology = pocket && parm ? parm7_read(parm, error) : NULL;
    if (!pocket || (parm && !topology))
        return false;
    if (topology && topology->n_atoms != pocket->structure->n_atoms)
        return fail(error, ERROR_INPUT, "give the PDB file that was written with the topology",
                    "%s has alternate locations, which %s cannot have", options->inputs[0], parm);
    g_autoptr(GArray) caps =
        options->add_caps ? pocket_cuts(pocket) : g_array_new(FALSE, FALSE, sizeof(Edge));
    *result = (ExtractResult){
        .n_caps = (int)caps->len, .residues = strings_new(), .written = strings_new()};
    count_atoms(pocket, log, result);
    if (!pocket_charge(pocket, options->ligand_charge, topology, log, &result->charge, error) ||
        !write_pockets(pocket, caps, inputs, options, result->n_atoms, result->written, error))
        return false;
    for (guint i = 0; i < result->written->len; i++)
        log_line(log, LOG_MILESTONE, "Output: %s", (char *)result->written->pdata[i]);
    return true;
}
