#include "prep/elements.h"

#include "chem/residue.h"
#include "io/entry.h"

enum { MOST_LISTED = 50 };

static void count_elements(const Structure *structure, const Log *log, int *counts) {
    g_autoptr(GString) line = g_string_new("Elements:");
    for (int i = 0; i < structure->n_atoms; i++)
        counts[structure->atoms[i].number]++;
    for (int number = 1; number <= ELEMENT_LAST; number++)
        if (counts[number])
            g_string_append_printf(line, " %s %d", element_symbol(number), counts[number]);
    log_line(log, LOG_MILESTONE, "%s", line->str);
}

bool stage_elements(const ElementOptions *options, Log *log, ElementResult *result, Error *error) {
    g_autoptr(Entry) entry = entry_read(options->input, error);
    if (!entry)
        return false;
    Structure *structure = entry->structure;
    *result = (ElementResult){.n_atoms = structure->n_atoms};
    for (int i = 0; i < structure->n_atoms; i++) {
        Atom *atom = &structure->atoms[i];
        if ((atom->number && !options->overwrite) || residue_is_extra_point(atom))
            continue;
        int number = residue_guess_element(atom);
        result->n_assigned += number && number != atom->number;
        atom->number = number ? number : atom->number;
        if (!atom->number && ++result->n_unassigned <= MOST_LISTED)
            log_line(log, LOG_MILESTONE, "Not assigned: %s", atom_label(structure, i).text);
    }
    if (result->n_unassigned)
        log_warning(log, "the names of %d atoms give no element", result->n_unassigned);
    if (!options->dry_run && !entry_write(entry, FIELD_ELEMENT, NULL, options->output, error))
        return false;
    count_elements(structure, log, result->counts);
    log_line(log, LOG_MILESTONE, "Assigned: %d of %d atoms\nOutput: %s", result->n_assigned,
             structure->n_atoms, options->output);
    return true;
}
