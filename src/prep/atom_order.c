#include "prep/atom_order.h"

#include "chem/element.h"
#include "chem/geometry.h"
#include "chem/residue.h"

#define ORDER_HINT                                                                                 \
    "use the PDB file that was written with the topology, or rebuild the topology from this one"
#define MOST_STRETCH (0.8 * BOHR_PER_ANGSTROM)

static bool differ_in_name(const Structure *given, const Structure *expected, int i) {
    return given->atoms[i].name[0] && expected->atoms[i].name[0] &&
           g_ascii_strcasecmp(given->atoms[i].name, expected->atoms[i].name) != 0;
}

static bool holds(GHashTable *names, const char *name) {
    g_autofree char *upper = g_ascii_strup(name, -1);
    return g_hash_table_contains(names, upper);
}

/* An atom is out of place, not renamed, if it has traded names: the one that it bears is missed
 * nearby, and the one that it should bear turns up there. */
static int first_traded(const Structure *given, const Structure *expected, int start, int end) {
    g_autoptr(GHashTable) missed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) strays = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = start; i < end; i++)
        if (differ_in_name(given, expected, i)) {
            g_hash_table_add(missed, g_ascii_strup(expected->atoms[i].name, -1));
            g_hash_table_add(strays, g_ascii_strup(given->atoms[i].name, -1));
        }
    for (int i = start; i < end; i++)
        if (differ_in_name(given, expected, i) && holds(missed, given->atoms[i].name) &&
            holds(strays, expected->atoms[i].name))
            return i;
    return end;
}

static bool is_misplaced(const Structure *given, const Structure *expected, int i) {
    const Atom *atom = &given->atoms[i];
    const Atom *wanted = &expected->atoms[i];
    return atom->number && wanted->number && atom->number != wanted->number &&
           !(wanted->mm_only && wanted->number == HYDROGEN); /* which may only pass for one */
}

bool check_atom_order(const Structure *given, const Structure *expected, int *n_renamed,
                      Error *error) {
    int n = MIN(given->n_atoms, expected->n_atoms);
    bool same_count = given->n_atoms == expected->n_atoms;
    int first = same_count ? first_traded(given, expected, 0, n) : n;
    for (int i = 0; i < first; i++) {
        *n_renamed += differ_in_name(given, expected, i);
        if (is_misplaced(given, expected, i) || (!same_count && *n_renamed))
            first = i;
    }
    if (same_count && first == n)
        return true;
    g_autofree char *counts = same_count
                                  ? g_strdup("")
                                  : g_strdup_printf("it has %d atoms, not %d%s", given->n_atoms,
                                                    expected->n_atoms, first < n ? "; " : "");
    if (first == n)
        return fail(error, ERROR_INPUT, ORDER_HINT, "%s", counts);
    g_autofree char *elements = is_misplaced(given, expected, first)
                                    ? g_strdup_printf(", which is %s and not %s",
                                                      element_symbol(expected->atoms[first].number),
                                                      element_symbol(given->atoms[first].number))
                                    : g_strdup("");
    return fail(error, ERROR_INPUT, ORDER_HINT, "%sthe first mismatch is %s, in the place of %s%s",
                counts, atom_label(given, first).text, atom_label(expected, first).text, elements);
}

static int count_hydrogens(const Structure *structure) {
    int count = 0;
    for (const Atom *atom = structure->atoms; atom < structure->atoms + structure->n_atoms; atom++)
        count += (atom->number ? atom->number : residue_guess_element(atom)) == HYDROGEN;
    return count;
}

bool check_same_atoms(const Structure *given, const char *path, const Structure *expected,
                      const char *expected_path, Log *log, Error *error) {
    int n_renamed = 0;
    if (check_atom_order(given, expected, &n_renamed, error)) {
        if (n_renamed)
            log_warning(
                log,
                "%d atoms of %s have other names in %s; they are taken to be in the same order",
                n_renamed, path, expected_path);
        return true;
    }
    int n_missing = count_hydrogens(expected) - count_hydrogens(given);
    if (n_missing > 0 && n_missing == expected->n_atoms - given->n_atoms)
        error_prefix(error, "%d hydrogens are missing: ", n_missing);
    error_prefix(error, "%s does not match %s: ", path, expected_path);
    return false;
}

bool check_bond_lengths(const Structure *structure, const Topology *topology, const bool *reactive,
                        Error *error) {
    const GArray *bonds = topology->terms[TERM_BOND];
    const Term *worst = NULL;
    double most = MOST_STRETCH;
    for (guint i = 0; i < bonds->len; i++) {
        const Term *bond = &g_array_index(bonds, Term, i);
        double stretch =
            atom_distance(structure->x, bond->atoms[0], bond->atoms[1]) - bond->harmonic.rest;
        if (stretch > most && !(reactive[bond->atoms[0]] && reactive[bond->atoms[1]])) {
            most = stretch;
            worst = bond;
        }
    }
    return !worst || fail(error, ERROR_INPUT,
                          "check that the atoms are in the topology's order, and that a periodic "
                          "snapshot has its box; a bond that breaks must lie inside the QM region",
                          "the topology bonds %s to %s, but they are %.2f Å apart",
                          atom_label(structure, worst->atoms[0]).text,
                          atom_label(structure, worst->atoms[1]).text,
                          (most + worst->harmonic.rest) * ANGSTROM_PER_BOHR);
}
