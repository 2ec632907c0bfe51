#include "cli/settings/reacting_atoms.h"

#include "cli/settings/bond_options.h"
#include "cli/settings/tuple_list.h"
#include "io/structure_file.h"
#include "workflow/bond_changes.h"

static bool mark_tuples(const Structure *structure, const Settings *settings, const char *key,
                        int most, bool *mask, Error *error) {
    if (!option_by_key(settings->command, key) || !settings_given(settings, key))
        return true;
    const char *base_key =
        option_by_key(settings->command, "scan_one_based") ? "scan_one_based" : "one_based";
    bool one_based =
        !option_by_key(settings->command, base_key) || settings_bool(settings, base_key);
    g_autoptr(GArray) tuples =
        tuples_from_texts(settings_list(settings, key), structure, one_based,
                          (TupleForm){0, most, "write \"[(i, j, target in Å), ...]\""}, error);
    for (guint i = 0; tuples && i < tuples->len; i++) {
        const CollectiveVariable *variable = &g_array_index(tuples, ScanTuple, i).variable;
        for (int k = 0; k < variable->n_atoms; k++)
            mask[variable->atoms[k]] = true;
    }
    return tuples != NULL;
}

static bool mark_changes(const Structure *first, const Settings *settings, bool *mask,
                         Error *error) {
    const char *const *inputs = settings_strings(settings, "input");
    size_t n = (size_t)first->n_atoms;
    g_autofree int *numbers = g_new(int, n);
    g_autofree bool *real = g_new(bool, n);
    BondRule rule;
    for (size_t i = 0; i < n; i++) {
        numbers[i] = first->atoms[i].number;
        real[i] = numbers[i] != 0;
    }
    if (!bond_rule_read(settings, &rule, error))
        return false;
    for (size_t i = 1; inputs[i]; i++) {
        g_autoptr(Structure) other =
            structure_read_frame(inputs[i], settings_int(settings, "frame"), first, error);
        if (!other)
            return false;
        if (other->n_atoms != first->n_atoms)
            return fail(error, ERROR_INPUT, "give structures with the same atoms in the same order",
                        "%s has other atoms than %s", inputs[i], inputs[0]);
        g_autoptr(GArray) changes =
            bonds_compare(rule, first->n_atoms, numbers, real, first->x, other->x);
        bond_changes_mark(changes, mask);
    }
    return true;
}

bool reacting_atoms_find(const Structure *structure, const void *context, bool *mask,
                         Error *error) {
    const Settings *settings = context;
    bool has_ends = option_by_key(settings->command, "input")->type == OPTION_LIST;
    return mark_tuples(structure, settings, "scan_lists", 2, mask, error) &&
           mark_tuples(structure, settings, "dist_freeze", 1, mask, error) &&
           (!has_ends || mark_changes(structure, settings, mask, error));
}
