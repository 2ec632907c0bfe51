#include "io/entry.h"

#include "base/file.h"
#include "chem/element.h"
#include "io/cif.h"
#include "io/structure_file.h"

Entry *entry_read(const char *path, Error *error) {
    g_autoptr(Entry) entry = g_new0(Entry, 1);
    entry->path = path;
    entry->text = file_read_text(path, error);
    if (entry->text)
        entry->structure = path_is_cif(path) ? cif_parse_all(entry->text, path, error)
                                             : pdb_parse_all(entry->text, path, error);
    return entry->structure ? g_steal_pointer(&entry) : NULL;
}

void entry_free(Entry *entry) {
    if (entry->text)
        g_string_free(entry->text, TRUE);
    structure_free(entry->structure);
    g_free(entry);
}

static GString *edit_cif(const Entry *entry, AtomField field, const bool *kept, Error *error) {
    static const char *const columns[] = {[FIELD_ALTLOC] = "label_alt_id",
                                          [FIELD_ELEMENT] = "type_symbol",
                                          [FIELD_B_FACTOR] = "B_iso_or_equiv"};
    g_autoptr(GString) values = g_string_new("");
    for (int i = 0; i < entry->structure->n_atoms; i++) {
        const Atom *atom = &entry->structure->atoms[i];
        if (kept && !kept[i])
            g_string_append(values, "drop ");
        else if (field == FIELD_B_FACTOR)
            g_string_append_printf(values, "%.2f ", atom->b_factor);
        else if (field == FIELD_ALTLOC)
            g_string_append_printf(values, "%s ", atom->altloc[0] ? atom->altloc : ".");
        else
            g_string_append_printf(values, "%s ",
                                   atom->number ? element_capitals(atom->number).text : "?");
    }
    return cif_edit(entry->text, entry->path, columns[field], values, error);
}

static bool convert(const Entry *entry, const bool *kept, const char *path, Error *error) {
    g_autoptr(Structure) subset = kept ? structure_subset(entry->structure, kept) : NULL;
    const Structure *structure = kept ? subset : entry->structure;
    for (int i = 0; !path_is_cif(path) && i < structure->n_atoms; i++)
        if (!pdb_holds_names(&structure->atoms[i]))
            return fail(error, ERROR_USAGE, "give the output the suffix .cif",
                        "%s: the names of %s are too long for a PDB file", entry->path,
                        atom_label(structure, i).text);
    return structure_write(path, structure, error);
}

bool entry_write(const Entry *entry, AtomField field, const bool *kept, const char *path,
                 Error *error) {
    if (!entry->text || path_is_cif(path) != entry->structure->from_cif ||
        (entry->structure->from_cif && field == FIELD_B_FACTOR_AND_POSITION))
        return convert(entry, kept, path, error);
    g_autoptr(GString) text = entry->structure->from_cif
                                  ? edit_cif(entry, field, kept, error)
                                  : pdb_edit(entry->text, entry->structure, field, kept);
    return text && file_write_anywhere(path, text, error);
}
