/* mlmm inspect */
#include "base/call_context.h"
#include "base/file.h"
#include "chem/selection_language.h"
#include "cli/commands.h"
#include "cli/settings/model_options.h"
#include "cli/settings/tuple_list.h"
#include "cli/summary.h"
#include "report/inventory.h"

#define FARTHEST_CONTACT 12.0 /* angstrom */

enum { MOST_ATOMS_NEAR = 2000 };

static int count_marked(const bool *mask, int n_atoms) {
    int count = 0;
    for (int atom = 0; atom < n_atoms; atom++)
        count += mask[atom];
    return count;
}

/* The largest, and the first of equals. */
static void select_main_ligand(const Inventory *inventory, bool *mask) {
    AtomRange largest = {0};
    for (guint i = 0; i < inventory->ligands->len; i++) {
        AtomRange range = g_array_index(inventory->ligands, AtomRange, i);
        if (range.end - range.start > largest.end - largest.start)
            largest = range;
    }
    memset(mask + largest.start, true, (size_t)(largest.end - largest.start));
}

static bool add_contacts(Job *job, const Inventory *inventory, GString *text, Error *error) {
    const Structure *structure = inventory->structure;
    const char *near = settings_text(&job->settings, "near");
    double radius = settings_real(&job->settings, "radius");
    g_autofree bool *mask = g_new0(bool, structure->n_atoms);
    if (!near)
        select_main_ligand(inventory, mask);
    else if (!select_by_names((SelectionScope){structure, inventory->bonds, .allows_copies = true},
                              near, mask, error)) {
        error_prefix(error, "--near: ");
        return false;
    }
    if (radius > FARTHEST_CONTACT ||
        (near && count_marked(mask, structure->n_atoms) > MOST_ATOMS_NEAR))
        return fail(error, ERROR_USAGE, "ask for the contacts of one site",
                    "contacts are listed within %g Å at most, and of %d atoms", FARTHEST_CONTACT,
                    MOST_ATOMS_NEAR);
    g_autoptr(GArray) contacts = inventory_contacts(inventory, mask, radius * BOHR_PER_ANGSTROM);
    report_contacts(structure, contacts, job->summary, text);
    return true;
}

static bool add_measurements(Job *job, const Structure *structure, GString *text, Error *error) {
    TupleForm form = {
        0, 0, "write a list such as \"[(12, 45), ('SER,195,OG', 'LIG,1,C1', 'LIG,1,O1')]\""};
    json_t *list = json_array();
    json_object_set_new(job->summary, "measurements", list);
    if (!settings_given(&job->settings, "measure"))
        return true;
    g_autoptr(GArray) tuples = tuples_from_texts(json_object_get(job->settings.values, "measure"),
                                                 structure, 1, form, error);
    if (!tuples)
        error_prefix(error, "--measure: ");
    for (guint i = 0; tuples && i < tuples->len; i++)
        json_array_append_new(
            list,
            report_measurement(structure, &g_array_index(tuples, ScanTuple, i).variable, text));
    return tuples != NULL;
}

bool run_inspect(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    StructureSource source = source_options_read(settings, settings_text(settings, "input"));
    source.altlocs = settings_text(&job->settings, "altloc");
    g_autofree char *place =
        g_build_filename(settings_text(settings, "directory"), "summary.json", NULL);
    g_auto(Inventory) inventory = {0};
    g_autoptr(GString) text = g_string_new("");
    if (!summary_check_beside(job, place, error) ||
        !inventory_read(&source, &inventory, &job->log, error))
        return false;
    report_inventory(&inventory, job->summary, text);
    if (!add_contacts(job, &inventory, text, error) ||
        !add_measurements(job, inventory.structure, text, error))
        return false;
    json_object_set_new(job->summary, "status", json_string("ok"));
    if (!job->dry_run && !g_getenv("MLMM_SUMMARY_FILE"))
        call_print(g_strchomp(text->str));
    return summary_write_beside(job, place, error);
}
