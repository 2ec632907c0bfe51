#include "cli/settings/scan_options.h"

#include "chem/element.h"
#include "cli/settings/search_options.h"
#include "cli/settings/tuple_list.h"
#include "workflow/bond_changes.h"

static bool same_variable(const CollectiveVariable *a, const CollectiveVariable *b) {
    bool forwards = a->kind == b->kind && a->n_atoms == b->n_atoms;
    bool backwards = forwards && (a->kind != VARIABLE_DISTANCES || a->n_atoms == 2);
    for (int i = 0; i < a->n_atoms; i++) {
        forwards &= a->atoms[i] == b->atoms[i] && a->weights[i / 2] == b->weights[i / 2];
        backwards &= a->atoms[i] == b->atoms[a->n_atoms - 1 - i];
    }
    return forwards || backwards;
}

static bool check_group(const System *system, ScanGroup group, Error *error) {
    for (int i = 0; i < group.n; i++) {
        const CollectiveVariable *variable = &group.tuples[i].variable;
        g_autofree char *name = variable_name(system, variable);
        if (!variable_check_movable(system, variable, error))
            return false;
        for (int j = 0; j < i; j++)
            if (same_variable(variable, &group.tuples[j].variable))
                return fail(error, ERROR_USAGE, "name each pair once in a list",
                            "one list has %s twice", name);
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
    for (guint i = 0; numbering.places && i < tuples->len; i++) {
        CollectiveVariable *variable = &g_array_index(tuples, ScanTuple, i).variable;
        for (int k = 0; k < variable->n_atoms; k++)
            variable->atoms[k] = numbering.places[variable->atoms[k]];
    }
    if (!tuples->len)
        return fail(error, ERROR_USAGE, form.hint, "there is nothing to scan");
    if (n_axes > 1 && (tuples->len != (guint)n_axes || scan_group(tuples, 0).n != n_axes))
        return fail(error, ERROR_USAGE, form.hint, "expected exactly %d tuples in one list",
                    n_axes);
    for (guint first = 0; first < tuples->len; first += (guint)scan_group(tuples, first).n)
        if (!check_group(system, scan_group(tuples, first), error))
            return false;
    return true;
}

static void print_tuples(const System *system, const double *x, const ScanOptions *scan,
                         const Log *log) {
    for (guint first = 0, list = 1; first < scan->tuples->len; list++) {
        ScanGroup group = scan_group(scan->tuples, first);
        first += (guint)group.n;
        for (const ScanTuple *t = group.tuples; t < group.tuples + group.n; t++) {
            g_autoptr(GString) goal = g_string_new("");
            for (int i = 0; i < t->n_values; i++)
                g_string_append_printf(goal, "%s%.3f", i ? " and " : "",
                                       t->values[i] * variable_scale(&t->variable));
            g_autofree char *name = variable_name(system, &t->variable);
            const char *unit = variable_unit(&t->variable);
            log_line(log, LOG_MILESTONE, "List %u: %s, now %.3f %s, goes to %s %s", list, name,
                     scan_tuple_value(t, x) * variable_scale(&t->variable), unit, goal->str, unit);
        }
    }
}

/* The force field holds its bonds, and keeps apart the atoms that it does not bond. */
static void warn_of_mm_atoms(const Task *task, const double *x, const ScanOptions *scan) {
    const System *system = task_system(task);
    for (guint i = 0; i < scan->tuples->len; i++) {
        const ScanTuple *t = &g_array_index(scan->tuples, ScanTuple, i);
        const int *atoms = t->variable.atoms;
        if (!variable_is_distance(&t->variable))
            continue;
        int outside = atoms[system->in_qm[atoms[0]]];
        double shortest = fmin(atom_distance(x, atoms[0], atoms[1]),
                               fmin(t->values[0], t->values[t->n_values - 1]));
        double bond = task->bonds.factor * (element_radius(system->numbers[atoms[0]]) +
                                            element_radius(system->numbers[atoms[1]]));
        if (!system->in_qm[outside] && shortest < bond)
            log_warning(
                task->log, "%s is outside the QM region, so the bond %s can neither form nor break",
                atom_label(system->structure, outside).text, pair_label(system, atoms).text);
    }
}

bool scan_options_read(ScanOptions *scan, const Settings *settings, const Task *task,
                       const double *x, int n_axes, ScanNumbering numbering, Error *error) {
    *scan = (ScanOptions){.search = minimum_options_read(settings),
                          .max_step = settings_real(settings, "max_step_size") * BOHR_PER_ANGSTROM,
                          .minimise_start = settings_bool(settings, "preopt"),
                          .minimise_ends = n_axes == 1 && settings_bool(settings, "endopt"),
                          .dump = settings_bool(settings, "dump"),
                          .print_every = settings_int(settings, "print_every")};
    if (!read_tuples(settings, n_axes, task_system(task), numbering, scan, error)) {
        error_prefix(error, "--scan-lists: ");
        return false;
    }
    double max_steps[] = {
        [VARIABLE_DISTANCES] = scan->max_step,
        [VARIABLE_ANGLE] = settings_real(settings, "max_angle_step_size") * G_PI / 180,
        [VARIABLE_TORSION] = settings_real(settings, "max_dihedral_step_size") * G_PI / 180};
    tuples_set_stiffness(scan->tuples, restraint_constant_read(settings), max_steps);
    if (settings_given(settings, "relax_max_cycles"))
        scan->search.max_cycles = settings_int(settings, "relax_max_cycles");
    print_tuples(task_system(task), x, scan, task->log);
    warn_of_mm_atoms(task, x, scan);
    return true;
}
