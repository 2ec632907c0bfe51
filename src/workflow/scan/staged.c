#include "workflow/scan/staged.h"

#include "chem/geometry.h"
#include "workflow/bond_changes.h"
#include "workflow/scan/review.h"

typedef struct {
    const Task *task;
    const ScanOptions *options;
    RelaxedScan *scan;
    ScanResult *result;
    bool *reacting;
    Flaws flaws;
    bool doubted; /* Retort has warned of the wavefunction */
} StagedScan;

static GPtrArray *new_points(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)scan_point_free);
}

static ScanPoint *last_of(const GPtrArray *points) {
    return points->pdata[points->len - 1];
}

static void scan_stage_clear(ScanStage *stage) {
    g_free(stage->targets);
    scan_point_free(stage->origin);
    g_clear_pointer(&stage->points, g_ptr_array_unref);
    g_clear_pointer(&stage->bond_changes, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ScanStage, scan_stage_clear)

void scan_result_clear(ScanResult *result) {
    for (guint i = 0; result->stages && i < result->stages->len; i++)
        scan_stage_clear(&g_array_index(result->stages, ScanStage, i));
    g_clear_pointer(&result->stages, g_array_unref);
    g_clear_pointer(&result->start, scan_point_free);
    g_clear_pointer(&result->frames, g_ptr_array_unref);
    g_clear_pointer(&result->ends, g_ptr_array_unref);
}

static double *targets_of(ScanGroup group, int which) {
    double *targets = g_new(double, group.n);
    for (int i = 0; i < group.n; i++)
        targets[i] = group.tuples[i].values[which];
    return targets;
}

bool scan_check(const ScanOptions *options, const double *x, Error *error) {
    for (guint first = 0; first < options->tuples->len;) {
        ScanGroup group = scan_group(options->tuples, first);
        first += (guint)group.n;
        for (int i = 0; i < group.n; i++)
            if (group.tuples[i].n_values != group.tuples[0].n_values)
                return fail(error, ERROR_USAGE, "give every tuple of that list a start and an end",
                            "one list holds both (i, j, target) and (i, j, start, end)");
        for (int which = 0, n_steps = 0; which < group.tuples[0].n_values; which++) {
            g_autofree double *targets = targets_of(group, which);
            if (!scan_count_steps(group, x, targets, &n_steps, error))
                return false;
        }
    }
    return true;
}

/* A gap closes in the middle of a reaction, so every point is looked at. Retort warns of the first
 * doubtful one, and the output gets the smallest gap. */
static void review_wavefunction(StagedScan *run, const char *name) {
    const Task *task = run->task;
    g_autoptr(GPtrArray) warnings = strings_new();
    task->output->gap =
        fmin(task->output->gap, calculator_review(task->calculator, &(Log){.warnings = warnings}));
    for (guint i = 0; !run->doubted && i < warnings->len; i++)
        log_warning(task->log, "by %s, %s", name, (char *)warnings->pdata[i]);
    run->doubted |= warnings->len > 0;
}

static double kcal_above_start(const StagedScan *run, const ScanPoint *point) {
    return (point->energy - run->result->start->energy) * KCAL_PER_HARTREE;
}

static void print_point(const StagedScan *run, ScanGroup group, const ScanPoint *point,
                        const char *name) {
    g_autoptr(GString) values = g_string_new("");
    for (const ScanTuple *t = group.tuples; t < group.tuples + group.n; t++)
        g_string_append_printf(values, "%.3f %s ",
                               scan_tuple_value(t, point->x) * variable_scale(&t->variable),
                               variable_unit(&t->variable));
    log_line(run->task->log, LOG_PROGRESS, "%-22s %s E %.8f  %+7.2f kcal/mol  %d cycles%s", name,
             values->str, point->energy, kcal_above_start(run, point), point->n_cycles,
             point->converged ? "" : ", not converged");
}

static bool take_steps(StagedScan *run, ScanStage *stage, guint number, Error *error) {
    g_autofree double *targets = g_new(double, stage->group.n);
    for (int step = 1; step <= stage->n_steps + run->options->minimise_ends; step++) {
        bool held = step <= stage->n_steps;
        g_autofree char *name =
            held ? g_strdup_printf("stage %u, step %d/%d", number, step, stage->n_steps)
                 : g_strdup_printf("stage %u, free end", number);
        scan_place_step(stage->group, stage->origin->x, stage->targets, step, stage->n_steps,
                        targets);
        ScanPoint *point =
            relaxed_scan_go(run->scan, held ? stage->group : (ScanGroup){0}, targets, error);
        if (!point) {
            error_prefix(error, "%s: ", name);
            scan_write_last_good(run->task, run->scan);
            return false;
        }
        g_ptr_array_add(stage->points, point);
        print_point(run, stage->group, point, name);
        flaws_note(&run->flaws, run->task, run->options, point, run->result->start->x, name);
        review_wavefunction(run, name);
    }
    return true;
}

static bool write_trajectory(const GeometryPlace *place, const char *stem, const GPtrArray *points,
                             Error *error) {
    return scan_write_points(place, stem, (ScanPoint *const *)points->pdata, points->len, error);
}

static bool write_stage(const StagedScan *run, const ScanStage *stage, guint number, Error *error) {
    GeometryPlace place = run->task->place;
    g_autofree char *directory = g_strdup_printf("%s/stage_%02u", place.directory, number);
    const ScanPoint *end = last_of(stage->points);
    place.directory = directory;
    return directory_create(directory, error) &&
           geometry_write(&place, "result", end->x, end->energy, error) &&
           write_trajectory(&place, "scan", stage->points, error);
}

static void review_bonds(StagedScan *run, ScanStage *stage, guint number) {
    const ScanPoint *end = last_of(stage->points);
    stage->bond_changes = task_bond_changes(run->task, stage->origin->x, end->x);
    g_autofree char *text =
        bond_changes_text(stage->bond_changes, task_system(run->task)->numbers, 1);
    bond_changes_mark(stage->bond_changes, run->reacting);
    log_line(run->task->log, LOG_MILESTONE, "Stage %u ends at %+.2f kcal/mol\n%s", number,
             kcal_above_start(run, end), text);
}

/* Drives the group to its value number `which`, adding what it reaches to `points`. */
static bool run_stage(StagedScan *run, ScanGroup group, int which, ScanPoint *origin,
                      GPtrArray *points, Error *error) {
    guint number = run->result->stages->len + 1;
    g_auto(ScanStage) stage = {group, targets_of(group, which), scan_point_ref(origin),
                               .points = g_ptr_array_ref(points)};
    if (!scan_count_steps(group, origin->x, stage.targets, &stage.n_steps, error) ||
        !take_steps(run, &stage, number, error) || !write_stage(run, &stage, number, error))
        return false;
    review_bonds(run, &stage, number);
    g_array_append_val(run->result->stages, stage);
    stage = (ScanStage){0};
    return true;
}

/* The first half of a scan both ways. It joins the trajectory backwards, and so leads to its own
 * origin, where the scan is put back. */
static bool run_backwards(StagedScan *run, ScanGroup group, ScanPoint *origin, Error *error) {
    ScanResult *result = run->result;
    g_autoptr(GPtrArray) points = new_points();
    bool ok = run_stage(run, group, 0, origin, points, error);
    if (origin == result->start) { /* it need not come twice */
        g_ptr_array_set_size(result->frames, 0);
        g_ptr_array_set_size(result->ends, 0);
    }
    for (guint i = points->len; i > 0; i--)
        g_ptr_array_add(result->frames, scan_point_ref(points->pdata[i - 1]));
    g_ptr_array_add(result->frames, scan_point_ref(origin));
    if (!ok)
        return false;
    g_ptr_array_add(result->ends, scan_point_ref(last_of(points)));
    g_ptr_array_add(result->ends, scan_point_ref(origin));
    relaxed_scan_return(run->scan, origin);
    return true;
}

static bool run_stages(StagedScan *run, Error *error) {
    ScanResult *result = run->result;
    for (guint first = 0; first < run->options->tuples->len;) {
        ScanGroup group = scan_group(run->options->tuples, first);
        first += (guint)group.n;
        int which = group.tuples[0].n_values - 1;
        g_autoptr(ScanPoint) origin = scan_point_ref(last_of(result->ends));
        if (which > 0 && !run_backwards(run, group, origin, error))
            return false;
        g_autoptr(GPtrArray) points = new_points();
        bool ok = run_stage(run, group, which, origin, points, error);
        for (guint i = 0; i < points->len; i++)
            g_ptr_array_add(result->frames, scan_point_ref(points->pdata[i]));
        if (!ok)
            return false;
        g_ptr_array_add(result->ends, scan_point_ref(last_of(result->frames)));
    }
    return true;
}

static bool write_frames(const StagedScan *run, const char *stem, Error *error) {
    if (!write_trajectory(&run->task->place, stem, run->result->frames, error))
        return false;
    list_geometry(run->task->output->files, &run->task->place, stem, "_trj.xyz");
    return true;
}

static bool finish(StagedScan *run, Error *error) {
    ScanResult *result = run->result;
    ScanPoint *const *frames = (ScanPoint *const *)result->frames->pdata;
    for (int i = 0; i < (int)result->frames->len; i++)
        if (frames[i]->energy > frames[result->highest]->energy)
            result->highest = i;
    const ScanPoint *top = frames[result->highest];
    result->n_unconverged = run->flaws.unconverged.count;
    log_line(run->task->log, LOG_MILESTONE,
             "Highest: frame %d (from 0), %+.2f kcal/mol\nTrajectory: %s/scan_trj.xyz",
             result->highest, kcal_above_start(run, top), run->task->place.directory);
    return write_frames(run, "scan", error) &&
           task_write_geometry(run->task, "highest", top->x, top->energy, error);
}

static bool run_scan(StagedScan *run, const double *x, Error *error) {
    ScanResult *result = run->result;
    result->start = scan_first_point(run->task, run->options, run->scan, error);
    if (!result->start) {
        scan_write_last_good(run->task, run->scan);
        return false;
    }
    g_ptr_array_add(result->frames, scan_point_ref(result->start));
    g_ptr_array_add(result->ends, scan_point_ref(result->start));
    bool lost = run->options->keeps_start && task_bonds_differ(run->task, x, result->start->x);
    if (lost || run_stages(run, error))
        return finish(run, error);
    Error second; /* the first failure is the one to report */
    write_frames(run, "partial_scan", &second);
    return false;
}

bool stage_scan(const Task *task, const double *x, const ScanOptions *options, ScanResult *result,
                Error *error) {
    *result = (ScanResult){g_array_new(FALSE, FALSE, sizeof(ScanStage)), .frames = new_points(),
                           .ends = new_points()};
    Trajectory cycles = {0};
    ScanProgress progress = {task, options, options->dump ? &cycles : NULL};
    RelaxedScanOptions relaxation = scan_relaxation(&progress);
    /* A trajectory of every cycle cannot be taken up again, so with one nothing is kept. */
    relaxation.checkpoints = options->dump ? NULL : task->checkpoints;
    g_autoptr(RelaxedScan) scan = relaxed_scan_new(task_potential(task), x, relaxation);
    g_autofree bool *reacting = scanned_atoms(task_system(task), options);
    StagedScan run = {task, options, scan, result, .reacting = reacting};
    bool ok = (!options->dump || trajectory_open(&cycles, &task->place, "optimization", error)) &&
              run_scan(&run, x, error) && (!options->dump || trajectory_commit(&cycles, error));
    if (ok && options->dump)
        list_geometry(task->output->files, &task->place, "optimization", "_trj.xyz");
    flaws_warn(&run.flaws, task->log);
    warn_of_near_cuts(task_system(task), reacting, task->log);
    trajectory_discard(&cycles);
    return ok;
}
