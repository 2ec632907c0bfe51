#include "prep/structures.h"

#include "base/file.h"
#include "chem/altloc.h"
#include "chem/residue.h"
#include "io/structure_file.h"

#include <string.h>

enum { N_EXAMPLES = 4 };

char *output_beside(const char *input, const char *given, const char *tag) {
    g_autofree char *ending = g_strconcat(tag, path_is_cif(input) ? ".cif" : ".pdb", NULL);
    return given ? g_strdup(given) : path_with_ending(input, ending);
}

bool check_inplace(const Settings *settings, Error *error) {
    return !settings_bool(settings, "inplace") || !settings_given(settings, "output") ||
           fail(error, ERROR_USAGE, "give only one of them",
                "--inplace and --out contradict each other");
}

json_t *json_path(const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return json_text(absolute);
}

bool write_with_companion(const char *path, const Structure *structure, const char *input,
                          json_t *written, Error *error) {
    g_autofree char *companion = path_with_ending(path, ".cif");
    if (!structure_write(path, structure, error))
        return false;
    json_array_append_new(written, json_path(path));
    if (!structure->from_cif || path_is_cif(path) || path_is_same(companion, input))
        return true;
    json_array_append_new(written, json_path(companion));
    return structure_write(companion, structure, error);
}

bool guess_elements(Structure *structure, const char *path, Log *log, Error *error) {
    int n_guessed = 0;
    for (int i = 0; i < structure->n_atoms; i++) {
        Atom *atom = &structure->atoms[i];
        if (atom->number || residue_is_extra_point(atom))
            continue;
        atom->number = residue_guess_element(atom);
        n_guessed++;
        if (!atom->number)
            return fail(error, ERROR_INPUT,
                        "give it in the element columns (77-78) of a PDB file, or give a "
                        "calculation its topology with --parm",
                        "%s: the element of %s is not known", path, atom_label(structure, i).text);
    }
    if (n_guessed)
        log_warning(log, "%s gives no element for %d atoms; they were taken from the names", path,
                    n_guessed);
    return true;
}

Structure *read_one_conformer(const char *path, Log *log, Error *error) {
    g_autoptr(Structure) structure = structure_read_pdb(path, error);
    if (!structure || !guess_elements(structure, path, log, error))
        return NULL;
    if (structure->n_frames > 1)
        log_warning(log, "%s holds %d models; the first is used", path, structure->n_frames);
    if (altlocs_first(structure) < 0)
        return g_steal_pointer(&structure);
    g_autofree bool *kept = g_new(bool, structure->n_atoms);
    g_array_unref(altlocs_choose(structure, kept).orphans);
    log_warning(log, "%s has alternate locations; one is taken, as by `mlmm fix-altloc`", path);
    return structure_subset(structure, kept);
}

void warn_of_fixed_charges(const char *ligands, Log *log) {
    Error not_a_map;
    g_autoptr(GHashTable) map = residue_map_parse(ligands, &not_a_map);
    g_autoptr(GList) names =
        map ? g_list_sort(g_hash_table_get_keys(map), (GCompareFunc)strcmp) : NULL;
    for (const GList *name = names; name; name = name->next) {
        int charge = 0;
        if (residue_classify(name->data, &charge) != RESIDUE_UNKNOWN &&
            *residue_map_get(map, name->data) != charge)
            log_warning(log,
                        "--ligand-charge cannot change the charge of %s, which counts as %d; give "
                        "calculations the whole region's with -q",
                        (const char *)name->data, charge);
    }
}

json_t *describe_layers(const Layer *layers, int n_atoms, const Log *log) {
    int counts[N_LAYERS];
    layers_count(layers, n_atoms, counts);
    log_line(log, LOG_MILESTONE,
             "ML (B = 0): %d atoms\nMovable MM (B = 10): %d atoms\nFrozen MM (B = 20): %d atoms",
             counts[LAYER_ML], counts[LAYER_MOVABLE], counts[LAYER_FROZEN]);
    return json_pack("{s:i, s:{s:i, s:i, s:i}}", "n_atoms", n_atoms, "layers", "ml",
                     counts[LAYER_ML], "movable", counts[LAYER_MOVABLE], "frozen",
                     counts[LAYER_FROZEN]);
}

void examples_add(Examples *examples, const char *format, ...) {
    char *end = examples->text + examples->listed_length;
    size_t room = sizeof examples->text - examples->listed_length;
    if (++examples->count > N_EXAMPLES) {
        g_snprintf(end, room, " and %d more", examples->count - N_EXAMPLES);
        return;
    }
    va_list args;
    va_start(args, format);
    g_autofree char *item = g_strdup_vprintf(format, args);
    va_end(args);
    g_snprintf(end, room, "%s%s", examples->count > 1 ? ", " : "", item);
    examples->listed_length = strlen(examples->text);
}
