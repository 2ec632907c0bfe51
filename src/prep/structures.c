#include "prep/structures.h"

#include "base/file.h"
#include "chem/altloc.h"
#include "chem/residue.h"
#include "chem/selection.h"
#include "io/structure_file.h"

#include <string.h>

bool write_with_cif_copy(const char *path, const Structure *structure, const char *input,
                         GPtrArray *written, Error *error) {
    g_autofree char *copy = path_with_ending(path, ".cif");
    if (!structure_write(path, structure, error))
        return false;
    g_ptr_array_add(written, g_canonicalize_filename(path, NULL));
    if (!structure->from_cif || path_is_cif(path) || path_is_same(copy, input))
        return true;
    g_ptr_array_add(written, g_canonicalize_filename(copy, NULL));
    return structure_write(copy, structure, error);
}

Entry *source_read_entry(const StructureSource *source, Log *log, Error *error) {
    g_auto(SourceFiles) files = {0};
    bool is_plain = source_is_plain(source);
    if ((!is_plain || source->topology) &&
        !source_read_named(source, &files, is_plain ? &(Log){0} : log, error))
        return NULL;
    return is_plain ? entry_read(source->input, error)
                    : g_memdup2(&(Entry){source->input, NULL, g_steal_pointer(&files.structure)},
                                sizeof(Entry));
}

bool source_choose_conformer(const StructureSource *source, Structure *structure, bool *kept,
                             Log *log, Error *error) {
    g_autofree bool *wanted = g_new0(bool, structure->n_atoms);
    if (source->altlocs && !altlocs_select(structure, source->altlocs, wanted, error)) {
        error_prefix(error, "--altloc: ");
        return false;
    }
    AltlocChoice choice = altlocs_choose(structure, wanted, kept);
    altlocs_warn_of_orphans(structure, source->input, choice.orphans, log);
    g_array_unref(choice.orphans);
    if (choice.poses.count)
        log_warning(log,
                    "of a ligand's poses one is taken, and `--altloc CHAIN:NUMBER=LABEL` of "
                    "inspect or mm-parm takes another: %s",
                    choice.poses.text);
    return true;
}

Structure *source_read_conformer(const StructureSource *source, Log *log, Error *error) {
    const char *path = source->input;
    g_auto(SourceFiles) files = {0};
    if (!source_read_named(source, &files, log, error))
        return NULL;
    g_autoptr(Structure) structure = g_steal_pointer(&files.structure);
    if (altlocs_first(structure) < 0 && !source->altlocs)
        return g_steal_pointer(&structure);
    g_autofree bool *kept = g_new(bool, structure->n_atoms);
    if (!source_choose_conformer(source, structure, kept, log, error))
        return NULL;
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
            !residue_takes_listed_charge(name->data) && *residue_map_get(map, name->data) != charge)
            log_warning(log,
                        "--ligand-charge cannot change the charge of %s, which counts as %d; give "
                        "calculations the whole region's with -q",
                        (const char *)name->data, charge);
    }
}

LayerCounts layers_announce(const Layer *layers, int n_atoms, const Log *log) {
    LayerCounts result = {.n_atoms = n_atoms};
    layers_count(layers, n_atoms, result.counts);
    log_line(log, LOG_MILESTONE,
             "QM (B = 0): %d atoms\nMovable MM (B = 10): %d atoms\nFrozen MM (B = 20): %d atoms",
             result.counts[LAYER_ML], result.counts[LAYER_MOVABLE], result.counts[LAYER_FROZEN]);
    return result;
}

bool select_by_file(const char *path, const Structure *structure, bool *mask, Error *error) {
    g_autoptr(Structure) part = structure_read_pdb(path, error);
    if (!part)
        return false;
    if (select_part(structure, part, mask, error))
        return true;
    error_prefix(error, "%s: ", path);
    return false;
}
