#include "cli/scan_options.h"

#include "chem/element.h"
#include "cli/distance_list.h"
#include "cli/search_options.h"
#include "workflow/bond_changes.h"

static bool same_pair(const int a[2], const int b[2]) {
    return (a[0] == b[0] && a[1] == b[1]) || (a[0] == b[1] && a[1] == b[0]);
}

static bool check_pairs(const System *system, ScanPairs pairs, Error *error) {
    for (int i = 0; i < pairs.n; i++) {
        const int *atoms = pairs.tuples[i].atoms;
        AtomLabel a = atom_label(system->structure, atoms[0]);
        AtomLabel b = atom_label(system->structure, atoms[1]);
        if (!system->movable[atoms[0]] && !system->movable[atoms[1]])
            return fail(error, ERROR_USAGE, "check the atom numbers, or let one of them move",
                        "%s and %s are both frozen", a.text, b.text);
        for (int j = 0; j < i; j++)
            if (same_pair(atoms, pairs.tuples[j].atoms))
                return fail(error, ERROR_USAGE, "name each pair once in a list",
                            "one list has %s and %s twice", a.text, b.text);
    }
    return true;
}

/* `n_axes` is 1 for the staged scan. */
static bool read_tuples(const Settings *settings, int n_axes, const System *system,
                        ScanNumbering numbering, ScanOptions *scan, Error *error) {
    static const TupleForm staged = {
        1, 2, "write \"[(i, j, target in Å), ...]\", or (i, j, start, end) to scan both ways"};
    static const TupleForm grid = {2, 2,
                                   "write one list, with (i, j, low, high in Å) for each axis"};
    TupleForm form = n_axes == 1 ? staged : grid;
    const GArray *tuples = scan->tuples =
        tuples_from_texts(settings_list(settings, "scan_lists"),
                          numbering.places ? numbering.structure : system->structure,
                          settings_bool(settings, "one_based"), form, error);
    if (!tuples)
        return false;
    for (guint i = 0; numbering.places && i < 2 * tuples->len; i++) {
        int *atom = &g_array_index(tuples, DistanceTuple, i / 2).atoms[i % 2];
        *atom = numbering.places[*atom];
    }
    if (!tuples->len)
        return fail(error, ERROR_USAGE, form.hint, "there is nothing to scan");
    if (n_axes > 1 && (tuples->len != (guint)n_axes || scan_group(tuples, 0).n != n_axes))
        return fail(error, ERROR_USAGE, form.hint, "expected exactly %d tuples in one list",
                    n_axes);
    for (guint first = 0; first < tuples->len; first += (guint)scan_group(tuples, first).n)
        if (!check_pairs(system, scan_group(tuples, first), error))
            return false;
    return true;
}

static void print_tuples(const System *system, const double *x, const ScanOptions *scan,
                         const Log *log) {
    const Structure *structure = system->structure;
    for (guint first = 0, list = 1; first < scan->tuples->len; list++) {
        ScanPairs pairs = scan_group(scan->tuples, first);
        first += (guint)pairs.n;
        for (const DistanceTuple *t = pairs.tuples; t < pairs.tuples + pairs.n; t++) {
            g_autoptr(GString) goal = g_string_new("");
            for (int i = 0; i < t->n_distances; i++)
                g_string_append_printf(goal, "%s%.3f", i ? " and " : "",
                                       t->distances[i] * ANGSTROM_PER_BOHR);
            log_line(log, LOG_MILESTONE, "List %u: %s to %s, now %.3f Å, goes to %s Å", list,
                     atom_label(structure, t->atoms[0]).text,
                     atom_label(structure, t->atoms[1]).text,
                     atom_distance(x, t->atoms[0], t->atoms[1]) * ANGSTROM_PER_BOHR, goal->str);
        }
    }
}

/* The force field holds its bonds, and keeps apart the atoms that it does not bond. */
static void warn_of_mm_atoms(const Task *task, const double *x, const ScanOptions *scan) {
    const System *system = task_system(task);
    for (guint i = 0; i < scan->tuples->len; i++) {
        const DistanceTuple *t = &g_array_index(scan->tuples, DistanceTuple, i);
        int outside = t->atoms[system->in_qm[t->atoms[0]]];
        double shortest = fmin(atom_distance(x, t->atoms[0], t->atoms[1]),
                               fmin(t->distances[0], t->distances[t->n_distances - 1]));
        double bond = task->bonds.factor * (element_radius(system->numbers[t->atoms[0]]) +
                                            element_radius(system->numbers[t->atoms[1]]));
        if (!system->in_qm[outside] && shortest < bond)
            log_warning(
                task->log, "%s is outside the QM region, so the bond %s can neither form nor break",
                atom_label(system->structure, outside).text, pair_label(system, t->atoms).text);
    }
}

bool scan_options_read(ScanOptions *scan, const Settings *settings, const Task *task,
                       const double *x, int n_axes, ScanNumbering numbering, Error *error) {
    *scan = (ScanOptions){.search = minimum_options_read(settings),
                          .k = restraint_constant_read(settings),
                          .max_step = settings_real(settings, "max_step_size") * BOHR_PER_ANGSTROM,
                          .minimise_start = settings_bool(settings, "preopt"),
                          .minimise_ends = n_axes == 1 && settings_bool(settings, "endopt"),
                          .dump = settings_bool(settings, "dump"),
                          .print_every = settings_int(settings, "print_every")};
    if (!read_tuples(settings, n_axes, task_system(task), numbering, scan, error)) {
        error_prefix(error, "--scan-lists: ");
        return false;
    }
    if (settings_given(settings, "relax_max_cycles"))
        scan->search.max_cycles = settings_int(settings, "relax_max_cycles");
    print_tuples(task_system(task), x, scan, task->log);
    warn_of_mm_atoms(task, x, scan);
    return true;
}
