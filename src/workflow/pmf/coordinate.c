#include "workflow/pmf/coordinate.h"

#include "math/vector.h"

#define DEGREE (G_PI / 180)

/* By VariableKind, in bohr or radians. At 300 K the first width is that of k = 106 kcal/mol/A^2. */
static const double widths[] = {0.075 * BOHR_PER_ANGSTROM, 3 * DEGREE, 6 * DEGREE};
static const double reaches[] = {2.5 * BOHR_PER_ANGSTROM, 30 * DEGREE, 60 * DEGREE};

double coordinate_value(const ReactionCoordinate *coordinate, const double *x, double near) {
    const CollectiveVariable *variable = &coordinate->variable;
    return near +
           variable_offset(variable, coordinate->direction * variable_value(variable, x), near);
}

static ReactionCoordinate span(const CollectiveVariable *variable, double from, double to) {
    double scale = variable->kind == VARIABLE_DISTANCES
                       ? vector_largest(VARIABLE_MOST_DISTANCES, variable->weights)
                       : 1;
    int direction = to < from ? -1 : 1;
    ReactionCoordinate coordinate = {*variable,
                                     direction,
                                     direction * from,
                                     direction * to,
                                     scale * reaches[variable->kind],
                                     scale * widths[variable->kind],
                                     false};
    if (variable->kind == VARIABLE_TORSION) /* no angle is to count twice */
        coordinate.reach = CLAMP(G_PI - fabs(to - from) / 2, 0, coordinate.reach);
    return coordinate;
}

bool coordinate_from_ends(const Task *task, const double *reactant, const double *product,
                          ReactionCoordinate *coordinate, Error *error) {
    g_autoptr(GArray) changes = task_bond_changes(task, reactant, product);
    CollectiveVariable variable = {VARIABLE_DISTANCES, .n_atoms = 0};
    if (!changes->len || changes->len > VARIABLE_MOST_DISTANCES)
        return fail(error, ERROR_INPUT,
                    "take one step of the reaction, or name the coordinate in one tuple, as "
                    "('difference', i, j, k, l, target)",
                    "%u bonds change, and a coordinate is made of 1 to %d", changes->len,
                    VARIABLE_MOST_DISTANCES);
    for (int formed = 0; formed < 2; formed++)
        for (guint i = 0; i < changes->len; i++) {
            BondChange change = g_array_index(changes, BondChange, i);
            if (change.formed == formed)
                variable_add_distance(&variable, change.a, change.b, formed ? -1 : 1);
        }
    *coordinate =
        span(&variable, variable_value(&variable, reactant), variable_value(&variable, product));
    coordinate->changes_bonds = true;
    return true;
}

static bool is_driven_distance(const ScanTuple *tuple, const System *system) {
    return tuple->n_values == 1 && variable_is_distance(&tuple->variable) &&
           system->in_qm[tuple->variable.atoms[0]] && system->in_qm[tuple->variable.atoms[1]] &&
           system->region;
}

bool coordinate_check_tuples(const GArray *tuples, const System *system, Error *error) {
    for (guint i = 0; tuples->len > 1 && i < tuples->len; i++)
        if (!is_driven_distance(&g_array_index(tuples, ScanTuple, i), system))
            return fail(error, ERROR_USAGE,
                        "give the bonds that form and break as (i, j, target), or the whole "
                        "coordinate as one tuple",
                        "tuple %u is not a distance within the QM region with one target, so it "
                        "must stand alone",
                        i + 1);
    return true;
}

static bool drive_group(const Task *task, RelaxedScan *scan, ScanGroup group, double *x,
                        Frames *passed, Error *error) {
    g_autofree double *origin = vector_copy(task_dimension(task), x);
    g_autofree double *goals = vector_new(2 * (size_t)group.n);
    int n_steps = 0;
    for (int i = 0; i < group.n; i++)
        goals[i] = group.tuples[i].values[0];
    if (!scan_count_steps(group, origin, goals, &n_steps, error))
        return false;
    for (int step = 1; step <= n_steps; step++) {
        log_line(task->log, LOG_PROGRESS,
                 "Driving the reaction, to see which bonds change: step %d/%d", step, n_steps);
        scan_place_step(group, origin, goals, step, n_steps, goals + group.n);
        g_autoptr(ScanPoint) point = relaxed_scan_go(scan, group, goals + group.n, error);
        if (!point)
            return false;
        vector_assign(task_dimension(task), x, point->x);
        frames_add(passed, x, point->energy);
    }
    return true;
}

/* Takes x to the product's minimum; or to the targets, if it falls back from there. */
static bool drive(const Task *task, const GArray *tuples, const MinimumOptions *search, double *x,
                  Frames *passed, Error *error) {
    g_autofree double *reactant = vector_copy(task_dimension(task), x);
    g_autoptr(RelaxedScan) scan = relaxed_scan_new(
        task_potential(task), x, (RelaxedScanOptions){search, .checkpoints = task->checkpoints});
    for (guint first = 0; first < tuples->len; first += (guint)scan_group(tuples, first).n)
        if (!drive_group(task, scan, scan_group(tuples, first), x, passed, error))
            return false;
    g_autoptr(ScanPoint) minimum = relaxed_scan_go(scan, (ScanGroup){0}, NULL, error);
    if (minimum && task_bonds_differ(task, reactant, minimum->x))
        vector_assign(task_dimension(task), x, minimum->x);
    return minimum != NULL;
}

bool coordinate_from_tuples(const Task *task, const double *x, const GArray *tuples,
                            const MinimumOptions *search, ReactionCoordinate *coordinate,
                            double **top, Error *error) {
    const ScanTuple *first = &g_array_index(tuples, ScanTuple, 0);
    if (is_driven_distance(first, task_system(task))) {
        g_autofree double *product = vector_copy(task_dimension(task), x);
        g_autoptr(Frames) passed = frames_new(task_potential(task), x);
        if (!drive(task, tuples, search, product, passed, error))
            return false;
        if (frames_top(passed) > 0 && frames_top(passed) < frames_count(passed) - 1)
            *top = frames_geometry(passed, frames_top(passed));
        if (tuples->len > 1 || task_bonds_differ(task, x, product))
            return coordinate_from_ends(task, x, product, coordinate, error);
    }
    bool is_range = first->n_values == 2;
    *coordinate = span(&first->variable, is_range ? first->values[0] : scan_tuple_value(first, x),
                       first->values[is_range]);
    coordinate->reach *= !is_range;
    return coordinate->end - coordinate->start > 2 * coordinate->width ||
           fail(error, ERROR_USAGE, "give the value that the coordinate has in the product",
                "the coordinate would hardly change");
}
