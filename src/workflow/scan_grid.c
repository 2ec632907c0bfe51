/* The points form a tree that the grid alone fixes. Its root is the point nearest the start; from
 * there rays run both ways along the first axis, from each of their points along the second, and
 * so on. A ray is a task with its own copy of its parent's walker, and each point runs on one
 * thread, so the order in which tasks run cannot alter a bit of the result.
 *
 * Every finished point is a checkpoint. A ray is followed, from its beginning, only as far as it
 * leads to a point that is still needed; so a resumed run, or one spread over a job array, gives
 * the same bits too. */
#include "workflow/scan_grid.h"

#include "chem/geometry.h"
#include "workflow/bond_changes.h"
#include "workflow/scan_review.h"

#include <omp.h>
#include <string.h>

typedef struct {
    int at[3];
} Index;

typedef struct {
    const System *system;
    const ScanOptions *settings;
    ScanTable *surface;
    Log *log;
    json_t *files;
    const double *x; /* the input */
    GridWork work;
    bool *needed; /* by point: not among the checkpoints, and in this run's share */
    ScanPoint *start;
    ScanPoint **kept; /* by point, if trajectories are wanted */
    Flaws *flaws;     /* by point, so that they can be summed in order */
    int n_done;
    atomic_bool failed;
    Error *error; /* the first failure */
} Grid;

static ScanPairs pairs_of(const ScanOptions *settings) {
    return (ScanPairs){(const DistanceTuple *)settings->tuples->data, (int)settings->tuples->len};
}

/* The hundredths of an angstrom by which files name a distance. */
static long hundredths(double distance) {
    return lround(distance * 100);
}

static bool plan_axis(const System *system, const DistanceTuple *tuple, int n_steps, ScanAxis *axis,
                      Error *error) {
    double low = tuple->distances[0] * ANGSTROM_PER_BOHR;
    double high = tuple->distances[1] * ANGSTROM_PER_BOHR;
    *axis = (ScanAxis){n_steps + 1, g_new(double, n_steps + 1),
                       g_strdup(pair_label(system, tuple->atoms).text)};
    for (int i = 0; i <= n_steps; i++) {
        axis->values[i] = low + (high - low) * i / n_steps;
        if (i > 0 && hundredths(axis->values[i]) == hundredths(axis->values[i - 1]))
            return fail(error, ERROR_USAGE, "widen its range, or raise --max-step-size",
                        "points along %s are closer than 0.01 Å", axis->label);
    }
    return true;
}

static void targets_at(const ScanTable *surface, Index index, double targets[3]) {
    for (int a = 0; a < surface->n_axes; a++)
        targets[a] = surface->axes[a].values[index.at[a]] * BOHR_PER_ANGSTROM;
}

/* Also notes the distances at x as those of the start. */
static Index find_root(ScanTable *surface, ScanPairs pairs, const double *x) {
    Index root = {0};
    for (int a = 0; a < surface->n_axes; a++) {
        const ScanAxis *axis = &surface->axes[a];
        double distance = surface->start.distances[a] =
            atom_distance(x, pairs.tuples[a].atoms[0], pairs.tuples[a].atoms[1]) *
            ANGSTROM_PER_BOHR;
        for (int i = 0; i < axis->n_values; i++)
            if (fabs(axis->values[i] - distance) < fabs(axis->values[root.at[a]] - distance))
                root.at[a] = i;
    }
    return root;
}

bool grid_plan(const System *system, const ScanOptions *settings, ScanTable *surface,
               Error *error) {
    ScanPairs pairs = pairs_of(settings);
    double n_steps[3] = {0};
    double n_points = 1;
    *surface = (ScanTable){.n_axes = pairs.n};
    for (int a = 0; a < pairs.n; a++) {
        const double *ends = pairs.tuples[a].distances;
        n_steps[a] = scan_steps_over(fabs(ends[1] - ends[0]), settings->max_step);
        n_points *= n_steps[a] + 1;
    }
    if (n_points > (double)GRID_MAX_POINTS)
        return fail(error, ERROR_USAGE, "narrow the ranges, or raise --max-step-size",
                    "the grid has %.6g points, and the limit is %d", n_points, GRID_MAX_POINTS);
    for (int a = 0; a < pairs.n; a++)
        if (!plan_axis(system, &pairs.tuples[a], (int)n_steps[a], &surface->axes[a], error))
            return false;
    scan_table_allocate(surface);
    double targets[3];
    int n_to_root = 0;
    targets_at(surface, find_root(surface, pairs, system->structure->x), targets);
    return scan_count_steps(pairs, system->structure->x, targets, settings->max_step, &n_to_root,
                            error);
}

static void give_up(Grid *grid, const RelaxedScan *relaxed, const Error *error) {
#pragma omp critical(grid_failure)
    if (!grid->failed) {
        grid->failed = true;
        *grid->error = *error;
        relaxed_scan_save(relaxed, grid->files);
    }
}

static char *name_of(const ScanTable *surface, Index index) {
    GString *name = g_string_new("point");
    for (int a = 0; a < surface->n_axes; a++)
        g_string_append_printf(name, "_%c%03ld", 'i' + a,
                               hundredths(surface->axes[a].values[index.at[a]]));
    return g_string_free(name, FALSE);
}

typedef struct {
    ScanPoint *point;
    size_t dimension;
} Stored;

static void archive_point(Archive *archive, void *state) {
    ScanPoint *point = ((Stored *)state)->point;
    archive_doubles(archive, point->x, ((Stored *)state)->dimension);
    archive_double(archive, &point->energy);
    archive_double(archive, &point->miss);
    point->converged = archive_int(archive, point->converged);
    point->n_cycles = archive_int(archive, point->n_cycles);
}

/* Saves the point, or if `found` is given, loads it. */
static bool store(const Grid *grid, Index index, ScanPoint *point, bool *found, Error *error) {
    Stored stored = {point, 3 * (size_t)grid->system->structure->n_atoms};
    g_autoptr(Checkpoint) kept =
        checkpoint_new(grid->work.checkpoints, "point", archive_point, &stored);
    checkpoint_depend(kept, grid->x, stored.dimension * sizeof *grid->x);
    checkpoint_depend(kept, index.at, sizeof index.at);
    return found ? checkpoint_load(kept, found, error) : checkpoint_save(kept, true, error);
}

/* A task of an array leaves the geometry's files to the run that merges. */
static bool record(Grid *grid, Index index, ScanPoint *point, const char *name, Error *error) {
    g_autofree char *stem = g_strconcat("grid/", name, NULL);
    if (!grid->work.share.n_tasks &&
        !geometry_write(&grid->settings->place, stem, point->x, point->energy, error))
        return false;
    ScanTable *surface = grid->surface;
    int place = scan_table_point(surface, index.at);
    surface->energies[place] = point->energy;
    surface->converged[place] = point->converged;
    flaws_note(&grid->flaws[place], grid->system, grid->settings, point, grid->start->x, name);
    if (grid->settings->dump)
        grid->kept[place] = scan_point_ref(point);
#pragma omp critical
    log_line(grid->log, LOG_PROGRESS, "%d/%d %s  E %.8f  %+7.2f kcal/mol  %d cycles%s",
             ++grid->n_done, surface->n_points, name, point->energy,
             (point->energy - grid->start->energy) * KCAL_PER_HARTREE, point->n_cycles,
             point->converged ? "" : ", not converged");
    return true;
}

/* The tasks take turns at the halves of the lines that leave the first axis. */
static bool is_in_share(const Grid *grid, Index index, Index root) {
    ArrayTask share = grid->work.share;
    int half_line = index.at[0] + (index.at[1] > root.at[1]) * grid->surface->axes[0].n_values;
    return !share.n_tasks || half_line % share.n_tasks == share.task - 1;
}

/* Records the points that earlier runs finished, and marks those that are needed. */
static bool take_up_points(Grid *grid, Index root, Error *error) {
    for (int place = 0; place < grid->surface->n_points; place++) {
        Index index = {0};
        bool found = false;
        scan_table_index(grid->surface, place, index.at);
        g_autofree char *name = name_of(grid->surface, index);
        g_autoptr(ScanPoint) point = g_atomic_rc_box_new0(ScanPoint);
        point->x = g_new(double, 3 * (size_t)grid->system->structure->n_atoms);
        if (!store(grid, index, point, &found, error) ||
            (found && !record(grid, index, point, name, error)))
            return false;
        grid->needed[place] = !found && is_in_share(grid, index, root);
    }
    return true;
}

/* Is a point needed on the ray beyond `index`, or on those that branch from there? In the order of
 * the surface, all these lie side by side. */
static bool leads_to_work(const Grid *grid, Index index, int axis, int direction) {
    const ScanTable *surface = grid->surface;
    int stride = 1;
    for (int a = axis + 1; a < surface->n_axes; a++) {
        stride *= surface->axes[a].n_values;
        index.at[a] = 0;
    }
    int here = scan_table_point(surface, index.at);
    int first = direction > 0 ? here + stride : here - index.at[axis] * stride;
    int count = direction > 0 ? surface->axes[axis].n_values - 1 - index.at[axis] : index.at[axis];
    return memchr(grid->needed + first, true, (size_t)count * (size_t)stride) != NULL;
}

static bool visit(Grid *grid, RelaxedScan *relaxed, Index index) {
    Error error;
    double targets[3];
    g_autofree char *name = name_of(grid->surface, index);
    targets_at(grid->surface, index, targets);
    g_autoptr(ScanPoint) point =
        relaxed_scan_go(relaxed, pairs_of(grid->settings), targets, &error);
    bool is_new = grid->needed[scan_table_point(grid->surface, index.at)];
    if (!point || (is_new && !(store(grid, index, point, NULL, &error) &&
                               record(grid, index, point, name, &error)))) {
        error_prefix(&error, "%s: ", name);
        give_up(grid, relaxed, &error);
        return false;
    }
    return true;
}

static void branch(Grid *grid, const RelaxedScan *relaxed, Index index, int first_axis);

/* Takes ownership of the walker. */
static void follow_ray(Grid *grid, RelaxedScan *relaxed, Index index, int axis, int direction) {
    while (leads_to_work(grid, index, axis, direction)) {
        index.at[axis] += direction;
        if (!visit(grid, relaxed, index))
            break;
        branch(grid, relaxed, index, axis + 1);
    }
    relaxed_scan_free(relaxed);
}

static void branch(Grid *grid, const RelaxedScan *relaxed, Index index, int first_axis) {
    for (int ray = 2 * first_axis; ray < 2 * grid->surface->n_axes; ray++) {
        int direction = ray % 2 ? -1 : 1;
        Error error;
        if (!leads_to_work(grid, index, ray / 2, direction))
            continue;
        RelaxedScan *copy = relaxed_scan_clone(relaxed, &error);
        if (!copy) {
            give_up(grid, relaxed, &error);
            return;
        }
#pragma omp task
        follow_ray(grid, copy, index, ray / 2, direction);
    }
}

/* A start outside the grid is led to its root in ordinary steps, all but the last. */
static bool approach(Grid *grid, RelaxedScan *relaxed, Index *root, Error *error) {
    ScanPairs pairs = pairs_of(grid->settings);
    const ScanPoint *start = grid->start = relaxed_scan_begin(relaxed, grid->log, error);
    double goal[3];
    double targets[3];
    int n_steps = 0;
    if (!start)
        return false;
    grid->surface->start.energy = start->energy;
    grid->surface->start.converged = start->converged;
    *root = find_root(grid->surface, pairs, start->x);
    targets_at(grid->surface, *root, goal);
    if (!scan_count_steps(pairs, start->x, goal, grid->settings->max_step, &n_steps, error))
        return false;
    for (int step = 1; step < n_steps; step++) {
        log_line(grid->log, LOG_PROGRESS, "Towards the grid: step %d/%d", step, n_steps);
        scan_place_step(pairs, start->x, goal, step, n_steps, targets);
        g_autoptr(ScanPoint) point = relaxed_scan_go(relaxed, pairs, targets, error);
        if (!point) {
            error_prefix(error, "on the way to the grid: ");
            return false;
        }
    }
    return true;
}

static void explore(Grid *grid, RelaxedScan *relaxed) {
    Error error;
    Index root = {0};
    omp_set_num_threads(1);
    if (!approach(grid, relaxed, &root, &error) || !take_up_points(grid, root, &error))
        give_up(grid, relaxed, &error);
    else if (visit(grid, relaxed, root))
        branch(grid, relaxed, root, 0);
}

static bool write_lines(const Grid *grid, Error *error) {
    const ScanTable *surface = grid->surface;
    int length = surface->axes[surface->n_axes - 1].n_values;
    for (int first = 0; first < surface->n_points; first += length) {
        int index[3] = {0};
        scan_table_index(surface, first, index);
        g_autoptr(GString) stem = g_string_new("grid/inner_path");
        for (int a = 0; a + 1 < surface->n_axes; a++)
            g_string_append_printf(stem, "_d%d_%03d", a + 1, index[a]);
        if (!scan_write_points(&grid->settings->place, stem->str, grid->kept + first, (guint)length,
                               error))
            return false;
    }
    return true;
}

bool stage_grid(Calculator *level, const double *x, const ScanOptions *settings, GridWork work,
                ScanTable *surface, Log *log, json_t *files, Error *error) {
    g_autofree char *directory = g_build_filename(settings->place.directory, "grid", NULL);
    if (!directory_create(directory, error))
        return false;
    g_autofree ScanPoint **kept = g_new0(ScanPoint *, surface->n_points);
    g_autofree Flaws *flaws = g_new0(Flaws, surface->n_points);
    g_autofree bool *scanned = scanned_atoms(level->system, settings);
    g_autofree bool *needed = g_new0(bool, surface->n_points);
    Grid grid = {.system = level->system,
                 .settings = settings,
                 .surface = surface,
                 .log = log,
                 .files = files,
                 .x = x,
                 .work = work,
                 .needed = needed,
                 .kept = kept,
                 .flaws = flaws,
                 .error = error};
    g_autoptr(RelaxedScan) relaxed = relaxed_scan_new(
        level->potential, x, (RelaxedScanOptions){settings, log, NULL, true, &grid.failed});
    warn_of_near_cuts(level->system, scanned, log);
#pragma omp parallel
#pragma omp single
    explore(&grid, relaxed);
    bool ok = !grid.failed && (!settings->dump || work.share.n_tasks || write_lines(&grid, error));
    Flaws all = {0};
    for (int i = 0; i < surface->n_points; i++) {
        flaws_add(&all, &flaws[i]);
        scan_point_free(kept[i]);
    }
    if (!work.share.n_tasks)
        flaws_warn(&all, log);
    scan_point_free(grid.start);
    return ok;
}
