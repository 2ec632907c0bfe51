/* mlmm add-elem-info */
#include "chem/element.h"
#include "chem/residue.h"
#include "cli/job.h"
#include "io/entry.h"
#include "prep/structures.h"

enum { MOST_LISTED = 50 };

static json_t *tally_elements(const Structure *structure, const Log *log) {
    int counts[ELEMENT_LAST + 1] = {0};
    for (int i = 0; i < structure->n_atoms; i++)
        counts[structure->atoms[i].number]++;
    json_t *tally = json_object();
    g_autoptr(GString) line = g_string_new("Elements:");
    for (int number = 1; number <= ELEMENT_LAST; number++)
        if (counts[number]) {
            json_object_set_new(tally, element_symbol(number), json_integer(counts[number]));
            g_string_append_printf(line, " %s %d", element_symbol(number), counts[number]);
        }
    log_line(log, LOG_MILESTONE, "%s", line->str);
    return tally;
}

bool run_add_elem_info(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    const char *input = settings_text(settings, "input");
    g_autoptr(Entry) entry = check_inplace(settings, error) ? entry_read(input, error) : NULL;
    if (!entry)
        return false;
    Structure *structure = entry->structure;
    bool redo = settings_bool(settings, "overwrite");
    int n_assigned = 0;
    int n_unassigned = 0;
    for (int i = 0; i < structure->n_atoms; i++) {
        Atom *atom = &structure->atoms[i];
        if ((atom->number && !redo) || residue_is_extra_point(atom))
            continue;
        int number = residue_guess_element(atom);
        n_assigned += number && number != atom->number;
        atom->number = number ? number : atom->number;
        if (!atom->number && ++n_unassigned <= MOST_LISTED)
            log_line(&job->log, LOG_MILESTONE, "Not assigned: %s", atom_label(structure, i).text);
    }
    if (n_unassigned)
        log_warning(&job->log, "the names of %d atoms give no element", n_unassigned);
    g_autofree char *output = output_beside(
        input, settings_bool(settings, "inplace") ? input : settings_text(settings, "output"),
        "_add_elem");
    if (!job->dry_run && !entry_write(entry, FIELD_ELEMENT, NULL, output, error))
        return false;
    json_object_update_new(job->summary,
                           json_pack("{s:s, s:i, s:i, s:i, s:o, s:o}", "status", "ok", "n_atoms",
                                     structure->n_atoms, "n_assigned", n_assigned, "n_unassigned",
                                     n_unassigned, "elements", tally_elements(structure, &job->log),
                                     "output_pdb", json_path(output)));
    log_line(&job->log, LOG_MILESTONE, "Assigned: %d of %d atoms\nOutput: %s", n_assigned,
             structure->n_atoms, output);
    return true;
}
