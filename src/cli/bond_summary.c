/* mlmm bond-summary */
#include "base/call_context.h"
#include "chem/element.h"
#include "chem/residue.h"
#include "cli/commands.h"
#include "cli/settings/model_options.h"
#include "prep/snapshot.h"
#include "report/bonds.h"
#include "workflow/bond_changes.h"

#include <stdio.h>

#define ORDER_HINT "give structures with the same atoms in the same order"

typedef struct {
    const char *path;
    Structure *structure; /* NULL if `error` says why */
    Error error;
} Input;

static void read_input(Input *input, const char *path, Job *job) {
    Log *log = &job->log;
    StructureSource source = source_options_read(&job->settings, path);
    g_auto(SourceFiles) files = {0};
    input->path = path;
    if (!source_read(&source, &files, log, &input->error))
        return;
    Structure *structure = input->structure = g_steal_pointer(&files.structure);
    int n_unknown = 0;
    for (Atom *atom = structure->atoms; atom < structure->atoms + structure->n_atoms; atom++) {
        if (!atom->number)
            atom->number = residue_guess_element(atom);
        n_unknown += !atom->number;
    }
    if (n_unknown == structure->n_atoms) {
        error_set(&input->error, ERROR_INPUT, "give a PDB or XYZ file, or a topology with --parm",
                  "%s names no elements", path);
        structure_free(g_steal_pointer(&input->structure));
        return;
    }
    if (n_unknown)
        log_warning(log, "%d atoms of %s have no known element, and are left out", n_unknown, path);
}

static bool check_pair(const Input *first, const Input *second, Error *error) {
    const Structure *a = first->structure;
    const Structure *b = second->structure;
    if (!a || !b) {
        *error = a ? second->error : first->error;
        return false;
    }
    if (a->n_atoms != b->n_atoms)
        return fail(error, ERROR_INPUT, ORDER_HINT, "%s has %d atoms, but %s has %d", first->path,
                    a->n_atoms, second->path, b->n_atoms);
    for (int i = 0; i < a->n_atoms; i++)
        if (a->atoms[i].number != b->atoms[i].number)
            return fail(error, ERROR_INPUT, ORDER_HINT, "atom %d is %s in %s, but %s in %s", i + 1,
                        element_symbol(a->atoms[i].number), first->path,
                        element_symbol(b->atoms[i].number), second->path);
    return true;
}

/* Adds the changes to `comparison`, and returns them as text. */
static char *compare(const Structure *a, const Structure *b, BondRule rule, int base,
                     json_t *comparison) {
    g_autofree int *numbers = g_new(int, a->n_atoms);
    g_autofree bool *known = g_new(bool, a->n_atoms);
    for (int i = 0; i < a->n_atoms; i++) {
        numbers[i] = a->atoms[i].number;
        known[i] = numbers[i] != 0;
    }
    g_autoptr(GArray) changes = bonds_compare(rule, a->n_atoms, numbers, known, a->x, b->x);
    json_auto_t *lists = report_bond_changes(changes, numbers, base);
    int n_formed = 0;
    for (guint i = 0; i < changes->len; i++)
        n_formed += g_array_index(changes, BondChange, i).formed;
    json_object_update_new(comparison, json_pack("{s:i, s:i}", "bonds_formed", n_formed,
                                                 "bonds_broken", (int)changes->len - n_formed));
    json_object_update(comparison, lists);
    return bond_changes_text(changes, numbers, base);
}

static bool report_pair(Job *job, const Input *first, const Input *second, BondRule rule,
                        json_t *comparisons, Error *error) {
    bool ok = check_pair(first, second, error);
    if (job->dry_run)
        return ok;
    json_t *comparison = json_pack("{s:o, s:o}", "structure_a", json_text(first->path),
                                   "structure_b", json_text(second->path));
    json_array_append_new(comparisons, comparison);
    g_autofree char *text = ok ? compare(first->structure, second->structure, rule,
                                         settings_bool(&job->settings, "one_based"), comparison)
                               : error_text(error);
    if (!ok)
        json_object_set_new(comparison, "error", json_string(text));
    g_autofree char *lines =
        g_strdup_printf("%s%s --> %s\n%s%s", json_array_size(comparisons) > 1 ? "\n" : "",
                        first->path, second->path, ok ? "" : "Not compared: ", text);
    if (!settings_bool(&job->settings, "json"))
        call_print(lines);
    return ok;
}

bool run_bond_summary(Job *job, Error *error) {
    const char *const *paths = settings_strings(&job->settings, "input");
    size_t n_inputs = strings_count(paths);
    BondRule rule;
    if (n_inputs < 2)
        return fail(error, ERROR_USAGE, "give two or more: mlmm bond-summary A.pdb B.pdb",
                    "one structure cannot be compared");
    if (!bond_rule_read(&job->settings, &rule, error))
        return false;
    json_t *comparisons = json_array();
    size_t n_failed = 0;
    Input earlier = {0};
    for (size_t i = 0; i < n_inputs; i++) {
        Input later = {0};
        read_input(&later, paths[i], job);
        if (later.structure)
            snapshot_make_whole(later.structure,
                                &(SnapshotOptions){paths[i], .alike = earlier.structure},
                                &job->log);
        n_failed += i > 0 && !report_pair(job, &earlier, &later, rule, comparisons, error);
        structure_free(earlier.structure);
        earlier = later;
    }
    structure_free(earlier.structure);
    const char *status = n_failed == 0 ? "ok" : n_failed < n_inputs - 1 ? "partial" : "failed";
    json_object_update_new(job->summary,
                           json_pack("{s:s, s:o}", "status", status, "comparisons", comparisons));
    if (settings_bool(&job->settings, "json") && !job->dry_run) {
        g_autofree char *text = json_dumps(job->summary, JSON_INDENT(2));
        call_print(text);
    }
    if (n_failed && error->kind == ERROR_USAGE) /* whatever the cause, a failed pair exits with 1 */
        error->kind = ERROR_INPUT;
    return n_failed == 0;
}
