/* The points form a tree that the grid alone fixes. Its root is the point nearest the start; from
 * there rays run both ways along the first axis, from each of their points along the second, and
 * so on. A ray is a task with its own copy of its parent's scan, and each point runs on one
 * thread, so the order in which tasks run cannot alter a bit of the result.
 *
 * Every finished point is a checkpoint. A ray is followed, from its beginning, only as far as it
 * leads to a point that is still needed; so a resumed run, or one spread over a job array, gives
 * the same bits too. */
#include "workflow/scan/grid.h"

#include "base/call_context.h"
#include "workflow/bond_changes.h"
#include "workflow/scan/review.h"

#include <omp.h>
#include <string.h>

typedef struct {
    int at[3];
} GridIndex;

typedef struct {
    const Task *task;
    const ScanOptions *options;
    ScanTable *table;
    const double *x; /* the input */
    ArrayTask share;
    bool *needed; /* by point: not among the checkpoints, and in this run's share */
    ScanPoint *start;
    ScanPoint **kept; /* by point, if trajectories are wanted */
    Flaws *flaws;     /* by point, so that they can be summed in order */
    int n_done;
    atomic_bool failed;
    Error *error; /* the first failure */
} Grid;

static ScanGroup group_of(const ScanOptions *options) {
    return (ScanGroup){(const ScanTuple *)options->tuples->data, (int)options->tuples->len};
}

/* The hundredths of an angstrom or a degree by which files name a point. */
static long hundredths(double distance) {
    return lround(distance * 100);
}

static bool lay_out_axis(const System *system, const ScanTuple *tuple, int n_steps, ScanAxis *axis,
                         Error *error) {
    double low = tuple->values[0] * variable_scale(&tuple->variable);
    double high = tuple->values[1] * variable_scale(&tuple->variable);
    *axis = (ScanAxis){n_steps + 1, g_new(double, n_steps + 1),
                       variable_label(system, &tuple->variable),
                       tuple->variable.kind != VARIABLE_DISTANCES};
    for (int i = 0; i <= n_steps; i++) {
        axis->values[i] = low + (high - low) * i / n_steps;
        if (i > 0 && hundredths(axis->values[i]) == hundredths(axis->values[i - 1]))
            return fail(error, ERROR_USAGE, "widen its range, or raise --max-step-size",
                        "points along %s are closer than 0.01 %s", axis->label,
                        variable_unit(&tuple->variable));
    }
    return true;
}

static void targets_at(const ScanTable *table, GridIndex index, double targets[3]) {
    for (int a = 0; a < table->n_axes; a++)
        targets[a] = table->axes[a].values[index.at[a]] *
                     (table->axes[a].in_degrees ? G_PI / 180 : BOHR_PER_ANGSTROM);
}

/* Also notes the distances at x as those of the start. */
static GridIndex find_root(ScanTable *table, ScanGroup group, const double *x) {
    GridIndex root = {0};
    for (int a = 0; a < table->n_axes; a++) {
        const ScanAxis *axis = &table->axes[a];
        double distance = table->start.distances[a] =
            scan_tuple_value(&group.tuples[a], x) * variable_scale(&group.tuples[a].variable);
        for (int i = 0; i < axis->n_values; i++)
            if (fabs(axis->values[i] - distance) < fabs(axis->values[root.at[a]] - distance))
                root.at[a] = i;
    }
    return root;
}

bool grid_lay_out(const System *system, const double *x, const ScanOptions *options,
                  ScanTable *table, Error *error) {
    ScanGroup group = group_of(options);
    double n_steps[3] = {0};
    double n_points = 1;
    *table = (ScanTable){.n_axes = group.n};
    for (int a = 0; a < group.n; a++) {
        const double *ends = group.tuples[a].values;
        n_steps[a] = scan_steps_over(fabs(ends[1] - ends[0]), group.tuples[a].max_step);
        n_points *= n_steps[a] + 1;
    }
    if (n_points > (double)GRID_MAX_POINTS)
        return fail(error, ERROR_USAGE, "narrow the ranges, or raise --max-step-size",
                    "the grid has %.6g points, and the limit is %d", n_points, GRID_MAX_POINTS);
    for (int a = 0; a < group.n; a++)
        if (!lay_out_axis(system, &group.tuples[a], (int)n_steps[a], &table->axes[a], error))
            return false;
    scan_table_allocate(table);
    double targets[3];
    int n_to_root = 0;
    targets_at(table, find_root(table, group, x), targets);
    return scan_count_steps(group, x, targets, &n_to_root, error);
}

static void give_up(Grid *grid, const RelaxedScan *scan, const Error *error) {
#pragma omp critical(grid_failure)
    if (!grid->failed) {
        grid->failed = true;
        *grid->error = *error;
        scan_write_last_good(grid->task, scan);
    }
}

static char *name_of(const ScanTable *table, GridIndex index) {
    GString *name = g_string_new("point");
    for (int a = 0; a < table->n_axes; a++)
        g_string_append_printf(name, "_%c%03ld", 'i' + a,
                               hundredths(table->axes[a].values[index.at[a]]));
    return g_string_free(name, FALSE);
}

typedef struct {
    ScanPoint *point;
    size_t dimension;
} StoredPoint;

static void archive_point(Archive *archive, void *state) {
    ScanPoint *point = ((StoredPoint *)state)->point;
    archive_doubles(archive, point->x, ((StoredPoint *)state)->dimension);
    archive_double(archive, &point->energy);
    archive_double(archive, &point->miss);
    point->converged = archive_int(archive, point->converged);
    point->n_cycles = archive_int(archive, point->n_cycles);
}

/* Saves the point, or if `found` is given, loads it. */
static bool store(const Grid *grid, GridIndex index, ScanPoint *point, bool *found, Error *error) {
    StoredPoint stored = {point, 3 * (size_t)task_system(grid->task)->structure->n_atoms};
    g_autoptr(Checkpoint) kept =
        checkpoint_new(grid->task->checkpoints, "point", archive_point, &stored);
    checkpoint_depend(kept, grid->x, stored.dimension * sizeof *grid->x);
    checkpoint_depend(kept, index.at, sizeof index.at);
    return found ? checkpoint_load(kept, found, error) : checkpoint_save(kept, true, error);
}

/* A task of an array leaves the geometry's files to the run that merges. */
static bool record(Grid *grid, GridIndex index, ScanPoint *point, const char *name, Error *error) {
    g_autofree char *stem = g_strconcat("grid/", name, NULL);
    if (!grid->share.n_tasks &&
        !geometry_write(&grid->task->place, stem, point->x, point->energy, error))
        return false;
    ScanTable *table = grid->table;
    int place = scan_table_point(table, index.at);
    table->energies[place] = point->energy;
    table->converged[place] = point->converged;
    flaws_note(&grid->flaws[place], grid->task, grid->options, point, grid->start->x, name);
    if (grid->options->dump)
        grid->kept[place] = scan_point_ref(point);
#pragma omp critical
    log_line(grid->task->log, LOG_PROGRESS, "%d/%d %s  E %.8f  %+7.2f kcal/mol  %d cycles%s",
             ++grid->n_done, table->n_points, name, point->energy,
             (point->energy - grid->start->energy) * KCAL_PER_HARTREE, point->n_cycles,
             point->converged ? "" : ", not converged");
    return true;
}

/* The tasks take turns at the halves of the lines that leave the first axis. */
static bool is_in_share(const Grid *grid, GridIndex index, GridIndex root) {
    ArrayTask share = grid->share;
    int half_line = index.at[0] + (index.at[1] > root.at[1]) * grid->table->axes[0].n_values;
    return !share.n_tasks || half_line % share.n_tasks == share.task - 1;
}

/* Records the points that earlier runs finished, and marks those that are needed. */
static bool take_up_points(Grid *grid, GridIndex root, Error *error) {
    for (int place = 0; place < grid->table->n_points; place++) {
        GridIndex index = {0};
        bool found = false;
        scan_table_index(grid->table, place, index.at);
        g_autofree char *name = name_of(grid->table, index);
        g_autoptr(ScanPoint) point = g_atomic_rc_box_new0(ScanPoint);
        point->x = g_new(double, 3 * (size_t)task_system(grid->task)->structure->n_atoms);
        if (!store(grid, index, point, &found, error) ||
            (found && !record(grid, index, point, name, error)))
            return false;
        grid->needed[place] = !found && is_in_share(grid, index, root);
    }
    return true;
}

/* Is a point needed on the ray beyond `index`, or on those that branch from there? In the order of
 * the table, all these lie side by side. */
static bool leads_to_work(const Grid *grid, GridIndex index, int axis, int direction) {
    const ScanTable *table = grid->table;
    int stride = 1;
    for (int a = axis + 1; a < table->n_axes; a++) {
        stride *= table->axes[a].n_values;
        index.at[a] = 0;
    }
    int here = scan_table_point(table, index.at);
    int first = direction > 0 ? here + stride : here - index.at[axis] * stride;
    int count = direction > 0 ? table->axes[axis].n_values - 1 - index.at[axis] : index.at[axis];
    return memchr(grid->needed + first, true, (size_t)count * (size_t)stride) != NULL;
}

static bool visit(Grid *grid, RelaxedScan *scan, GridIndex index) {
    Error error;
    double targets[3];
    g_autofree char *name = name_of(grid->table, index);
    targets_at(grid->table, index, targets);
    g_autoptr(ScanPoint) point = relaxed_scan_go(scan, group_of(grid->options), targets, &error);
    bool is_new = grid->needed[scan_table_point(grid->table, index.at)];
    if (!point || (is_new && !(store(grid, index, point, NULL, &error) &&
                               record(grid, index, point, name, &error)))) {
        error_prefix(&error, "%s: ", name);
        give_up(grid, scan, &error);
        return false;
    }
    return true;
}

static void branch(Grid *grid, const RelaxedScan *scan, GridIndex index, int first_axis);

/* Takes ownership of the scan. */
static void follow_ray(Grid *grid, RelaxedScan *scan, GridIndex index, int axis, int direction) {
    while (leads_to_work(grid, index, axis, direction)) {
        index.at[axis] += direction;
        if (!visit(grid, scan, index))
            break;
        branch(grid, scan, index, axis + 1);
    }
    relaxed_scan_free(scan);
}

static void branch(Grid *grid, const RelaxedScan *scan, GridIndex index, int first_axis) {
    for (int ray = 2 * first_axis; ray < 2 * grid->table->n_axes; ray++) {
        int direction = ray % 2 ? -1 : 1;
        Error error;
        if (!leads_to_work(grid, index, ray / 2, direction))
            continue;
        RelaxedScan *copy = relaxed_scan_clone(scan, &error);
        if (!copy) {
            give_up(grid, scan, &error);
            return;
        }
#pragma omp task
        follow_ray(grid, copy, index, ray / 2, direction);
    }
}

/* A start outside the grid is led to its root in ordinary steps, all but the last. */
static bool approach(Grid *grid, RelaxedScan *scan, GridIndex *root, Error *error) {
    ScanGroup group = group_of(grid->options);
    const ScanPoint *start = grid->start = scan_first_point(grid->task, grid->options, scan, error);
    double goal[3];
    double targets[3];
    int n_steps = 0;
    if (!start)
        return false;
    grid->table->start.energy = start->energy;
    grid->table->start.converged = start->converged;
    *root = find_root(grid->table, group, start->x);
    targets_at(grid->table, *root, goal);
    if (!scan_count_steps(group, start->x, goal, &n_steps, error))
        return false;
    for (int step = 1; step < n_steps; step++) {
        log_line(grid->task->log, LOG_PROGRESS, "Towards the grid: step %d/%d", step, n_steps);
        scan_place_step(group, start->x, goal, step, n_steps, targets);
        g_autoptr(ScanPoint) point = relaxed_scan_go(scan, group, targets, error);
        if (!point) {
            error_prefix(error, "on the way to the grid: ");
            return false;
        }
    }
    return true;
}

static void explore(Grid *grid, RelaxedScan *scan) {
    Error error;
    GridIndex root = {0};
    omp_set_num_threads(1);
    if (!approach(grid, scan, &root, &error) || !take_up_points(grid, root, &error))
        give_up(grid, scan, &error);
    else if (visit(grid, scan, root))
        branch(grid, scan, root, 0);
}

static bool write_lines(const Grid *grid, Error *error) {
    const ScanTable *table = grid->table;
    int length = table->axes[table->n_axes - 1].n_values;
    for (int first = 0; first < table->n_points; first += length) {
        int index[3] = {0};
        scan_table_index(table, first, index);
        g_autoptr(GString) stem = g_string_new("grid/inner_path");
        for (int a = 0; a + 1 < table->n_axes; a++)
            g_string_append_printf(stem, "_d%d_%03d", a + 1, index[a]);
        if (!scan_write_points(&grid->task->place, stem->str, grid->kept + first, (guint)length,
                               error))
            return false;
    }
    return true;
}

bool stage_grid(const Task *task, const double *x, const ScanOptions *options, ArrayTask share,
                ScanTable *table, Error *error) {
    g_autofree char *directory = task_path(task, "grid");
    if (!directory_create(directory, error))
        return false;
    g_autofree ScanPoint **kept = g_new0(ScanPoint *, table->n_points);
    g_autofree Flaws *flaws = g_new0(Flaws, table->n_points);
    g_autofree bool *scanned = scanned_atoms(task_system(task), options);
    g_autofree bool *needed = g_new0(bool, table->n_points);
    Grid grid = {task,         options,        table,         x, share, needed,
                 .kept = kept, .flaws = flaws, .error = error};
    ScanProgress progress = {task, options, NULL};
    RelaxedScanOptions relaxation = scan_relaxation(&progress);
    relaxation.from_converged = true;
    relaxation.stop = &grid.failed;
    g_autoptr(RelaxedScan) scan = relaxed_scan_new(task_potential(task), x, relaxation);
    warn_of_near_cuts(task_system(task), scanned, task->log);
    CallContext *call = call_context();
#pragma omp parallel
    {
        WITHIN_CALL(call);
#pragma omp single
        explore(&grid, scan);
    }
    bool ok = !grid.failed && (!options->dump || share.n_tasks || write_lines(&grid, error));
    Flaws all = {0};
    for (int i = 0; i < table->n_points; i++) {
        flaws_add(&all, &flaws[i]);
        scan_point_free(kept[i]);
    }
    if (!share.n_tasks)
        flaws_warn(&all, task->log);
    scan_point_free(grid.start);
    if (ok)
        task_review(task);
    return ok;
}
