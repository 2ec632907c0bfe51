#include "workflow/bond_changes.h"

#include "chem/element.h"
#include "chem/geometry.h"

enum { NEAR_BONDS = 3 };

static bool is_bound_to_nonmetal(const System *system, BondRule rule, const double *x, int atom) {
    const QmRegion *region = system->region;
    for (const int *other = region->real; other < region->real + region->n_real; other++) {
        int number = system->numbers[*other];
        double reach =
            rule.factor * (element_radius(system->numbers[atom]) + element_radius(number));
        if (*other != atom && !element_is_metal(number) && atom_distance(x, atom, *other) < reach)
            return true;
    }
    return false;
}

/* Some distances pass for bonds only because a metal's radius is large: those around an ion such as
 * Mg2+, which its ligands leave and join by degrees, and that to a ligand's hydrogen. */
static bool is_mere_contact(const System *system, BondRule rule, const double *x, int metal,
                            int other) {
    return element_is_s_block_metal(system->numbers[metal]) ||
           (element_is_metal(system->numbers[metal]) && system->numbers[other] == HYDROGEN &&
            is_bound_to_nonmetal(system, rule, x, other));
}

GArray *bond_changes_in_region(const System *system, BondRule rule, const double *before,
                               const double *after) {
    GArray *changes = bonds_compare(rule, system->structure->n_atoms, system->numbers,
                                    system->in_qm, before, after);
    for (guint i = changes->len; system->region && i-- > 0;) {
        BondChange change = g_array_index(changes, BondChange, i);
        const double *bonded = change.formed ? after : before;
        if (is_mere_contact(system, rule, bonded, change.a, change.b) ||
            is_mere_contact(system, rule, bonded, change.b, change.a))
            g_array_remove_index(changes, i);
    }
    return changes;
}

char *bond_label(const BondChange *change, const int *numbers, int base) {
    return g_strdup_printf("%s%d-%s%d", element_symbol(numbers[change->a]), change->a + base,
                           element_symbol(numbers[change->b]), change->b + base);
}

static char *describe_kind(const GArray *changes, const int *numbers, int base, bool formed) {
    const char *kind = formed ? "formed" : "broken";
    g_autoptr(GString) rows = g_string_new("");
    int count = 0;
    for (guint i = 0; i < changes->len; i++) {
        const BondChange *change = &g_array_index(changes, BondChange, i);
        if (change->formed != formed)
            continue;
        g_autofree char *label = bond_label(change, numbers, base);
        g_string_append_printf(rows, "\n  - %s : %.3f Å --> %.3f Å", label,
                               change->before * ANGSTROM_PER_BOHR,
                               change->after * ANGSTROM_PER_BOHR);
        count++;
    }
    return count ? g_strdup_printf("Bond %s (%d):%s", kind, count, rows->str)
                 : g_strdup_printf("Bond %s: None", kind);
}

char *bond_changes_text(const GArray *changes, const int *numbers, int base) {
    g_autofree char *formed = describe_kind(changes, numbers, base, true);
    g_autofree char *broken = describe_kind(changes, numbers, base, false);
    return g_strconcat(formed, "\n", broken, NULL);
}

static void append_names(GString *line, const Atom *a, const Atom *b) {
    AtomLabel first = residue_label(a);
    AtomLabel second = residue_label(b);
    if (g_str_equal(first.text, second.text))
        g_string_append_printf(line, " (%s-%s of %s)", a->name, b->name, first.text);
    else
        g_string_append_printf(line, " (%s of %s, %s of %s)", a->name, first.text, b->name,
                               second.text);
}

char *bond_changes_line(const GArray *changes, const System *system) {
    const Atom *atoms = system->structure->atoms;
    GString *line = g_string_new(changes->len ? "" : "no bond changes");
    for (guint i = 0; i < changes->len; i++) {
        const BondChange *change = &g_array_index(changes, BondChange, i);
        g_autofree char *label = bond_label(change, system->numbers, 1);
        g_string_append_printf(line, "%s%s %s", i ? ", " : "", change->formed ? "forms" : "breaks",
                               label);
        if (structure_has_names(system->structure))
            append_names(line, &atoms[change->a], &atoms[change->b]);
    }
    return g_string_free(line, FALSE);
}

void bond_changes_mark(const GArray *changes, bool *mask) {
    for (guint i = 0; i < changes->len; i++) {
        mask[g_array_index(changes, BondChange, i).a] = true;
        mask[g_array_index(changes, BondChange, i).b] = true;
    }
}

typedef struct {
    int n_bonds; /* to `source`; NEAR_BONDS if that or more */
    int source;
} Nearest;

static Nearest *nearest_reacting(const Topology *topology, const bool *reacting) {
    const GArray *bonds = topology->terms[TERM_BOND];
    Nearest *nearest = g_new0(Nearest, topology->n_atoms);
    for (int i = 0; i < topology->n_atoms; i++)
        nearest[i] = (Nearest){reacting[i] ? 0 : NEAR_BONDS, i};
    for (int round = 1; round < NEAR_BONDS; round++)
        for (guint i = 0; i < 2 * bonds->len; i++) {
            const int *ends = g_array_index(bonds, Term, i / 2).atoms;
            Nearest from = nearest[ends[i % 2]];
            Nearest *to = &nearest[ends[1 - i % 2]];
            if (from.n_bonds + 1 < to->n_bonds)
                *to = (Nearest){from.n_bonds + 1, from.source};
        }
    return nearest;
}

void warn_of_near_cuts(const System *system, const bool *reacting, Log *log) {
    const Structure *structure = system->structure;
    if (!system->region || !system->region->n_links)
        return;
    g_autofree Nearest *nearest = nearest_reacting(system->topology, reacting);
    for (int i = 0; i < system->region->n_links; i++) {
        const LinkAtom *link = &system->region->links[i];
        bool from_inside = nearest[link->q1].n_bonds <= nearest[link->m1].n_bonds;
        Nearest near = nearest[from_inside ? link->q1 : link->m1];
        if (near.n_bonds < NEAR_BONDS)
            log_warning(
                log,
                "the QM region is cut between %s and %s, within three bonds of the reacting "
                "%s: a larger region would give more trustworthy energies",
                atom_label(structure, link->q1).text, atom_label(structure, link->m1).text,
                atom_label(structure, near.source).text);
    }
}

void warn_of_cuts_near_changes(const System *system, const GArray *changes, Log *log) {
    g_autofree bool *reacting = g_new0(bool, system->structure->n_atoms);
    bond_changes_mark(changes, reacting);
    warn_of_near_cuts(system, reacting, log);
}

PairLabel pair_label(const System *system, const int atoms[2]) {
    PairLabel label;
    g_snprintf(label.text, sizeof label.text, "%s%d–%s%d",
               element_symbol(system->numbers[atoms[0]]), atoms[0] + 1,
               element_symbol(system->numbers[atoms[1]]), atoms[1] + 1);
    return label;
}

char *pair_label_with_names(const System *system, const int atoms[2]) {
    const Structure *structure = system->structure;
    GString *label = g_string_new(pair_label(system, atoms).text);
    if (structure_has_names(structure))
        append_names(label, &structure->atoms[atoms[0]], &structure->atoms[atoms[1]]);
    return g_string_free(label, FALSE);
}

char *variable_label(const System *system, const CollectiveVariable *variable) {
    GString *label = g_string_new("");
    bool combines = variable->kind == VARIABLE_DISTANCES && !variable_is_distance(variable);
    for (int i = 0; !combines && i < variable->n_atoms; i++)
        g_string_append_printf(label, "%s%s%d", i ? "–" : "",
                               element_symbol(system->numbers[variable->atoms[i]]),
                               variable->atoms[i] + 1);
    for (int i = 0; combines && i < variable->n_atoms / 2; i++) {
        double weight = variable->weights[i];
        g_string_append(label, weight < 0 ? (i ? " − " : "−") : (i ? " + " : ""));
        if (fabs(weight) != 1)
            g_string_append_printf(label, "%g ", fabs(weight));
        g_string_append_printf(label, "r(%s)", pair_label(system, variable->atoms + 2 * i).text);
    }
    return g_string_free(label, FALSE);
}
