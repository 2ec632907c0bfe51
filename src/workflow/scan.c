#include "workflow/scan.h"

#include "chem/geometry.h"
#include "report/plot/plot.h"
#include "workflow/bond_changes.h"
#include "workflow/scan_review.h"

#define GAP_FIELD "homo_lumo_gap_ev"

typedef struct {
    Calculator *level;
    const ScanOptions *settings;
    bool endopt;
    ScanResult *result;
    Log *log;
    json_t *summary, *stages, *files;
    ScanPoint *start;
    bool *reacting;
    Flaws flaws;
    bool doubted; /* the wavefunction has been warned of */
} Run;

typedef struct {
    int number; /* from 1 */
    ScanPairs pairs;
    double *targets;
    const ScanPoint *origin;
    int n_steps;
    GPtrArray *points; /* one for each step, and then the free minimum if that is asked for */
} Stage;

static GPtrArray *new_points(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)scan_point_free);
}

static ScanPoint *last_of(const GPtrArray *points) {
    return points->pdata[points->len - 1];
}

void scan_result_clear(ScanResult *result) {
    g_clear_pointer(&result->frames, g_ptr_array_unref);
    g_clear_pointer(&result->ends, g_ptr_array_unref);
}

ScanPairs scan_group(const GArray *tuples, guint first) {
    ScanPairs pairs = {&g_array_index(tuples, DistanceTuple, first), 1};
    while (first + (guint)pairs.n < tuples->len &&
           pairs.tuples[pairs.n].group == pairs.tuples[0].group)
        pairs.n++;
    return pairs;
}

static double *targets_of(ScanPairs pairs, int which) {
    double *targets = g_new(double, pairs.n);
    for (int i = 0; i < pairs.n; i++)
        targets[i] = pairs.tuples[i].distances[which];
    return targets;
}

bool scan_check(const ScanOptions *settings, const double *x, Error *error) {
    for (guint first = 0; first < settings->tuples->len;) {
        ScanPairs pairs = scan_group(settings->tuples, first);
        first += (guint)pairs.n;
        for (int i = 0; i < pairs.n; i++)
            if (pairs.tuples[i].n_distances != pairs.tuples[0].n_distances)
                return fail(error, ERROR_USAGE, "give every tuple of that list a start and an end",
                            "one list holds both (i, j, target) and (i, j, start, end)");
        for (int which = 0, n_steps = 0; which < pairs.tuples[0].n_distances; which++) {
            g_autofree double *targets = targets_of(pairs, which);
            if (!scan_count_steps(pairs, x, targets, settings->max_step, &n_steps, error))
                return false;
        }
    }
    return true;
}

/* A gap closes in the middle of a reaction, so every point is looked at. The first doubtful one
 * is warned of, and the summary gets the smallest gap. */
static void review_wavefunction(Run *run, const char *name) {
    json_auto_t *warnings = json_array();
    json_auto_t *fields = json_object();
    calculator_review(run->level, &(Log){.warnings = warnings}, fields);
    for (size_t i = 0; !run->doubted && i < json_array_size(warnings); i++)
        log_warning(run->log, "by %s, %s", name, json_string_value(json_array_get(warnings, i)));
    const json_t *gap = json_object_get(fields, GAP_FIELD);
    const json_t *smallest = json_object_get(run->summary, GAP_FIELD);
    if (!smallest || json_number_value(gap) < json_number_value(smallest))
        json_object_update(run->summary, fields);
    run->doubted |= json_array_size(warnings) > 0;
}

static json_t *distances_in(ScanPairs pairs, const double *x) {
    json_t *list = json_array();
    for (const DistanceTuple *pair = pairs.tuples; pair < pairs.tuples + pairs.n; pair++)
        json_array_append_new(
            list, json_real(atom_distance(x, pair->atoms[0], pair->atoms[1]) * ANGSTROM_PER_BOHR));
    return list;
}

static double kcal_above_start(const Run *run, const ScanPoint *point) {
    return (point->energy - run->start->energy) * KCAL_PER_HARTREE;
}

static void print_point(const Run *run, ScanPairs pairs, const ScanPoint *point, const char *name) {
    g_autoptr(GString) distances = g_string_new("");
    for (const DistanceTuple *pair = pairs.tuples; pair < pairs.tuples + pairs.n; pair++)
        g_string_append_printf(distances, "%.3f ",
                               atom_distance(point->x, pair->atoms[0], pair->atoms[1]) *
                                   ANGSTROM_PER_BOHR);
    log_line(run->log, LOG_PROGRESS, "%-22s %sÅ  E %.8f  %+7.2f kcal/mol  %d cycles%s", name,
             distances->str, point->energy, kcal_above_start(run, point), point->n_cycles,
             point->converged ? "" : ", not converged");
}

static bool walk(Run *run, RelaxedScan *relaxed, Stage *stage, Error *error) {
    g_autofree double *targets = g_new(double, stage->pairs.n);
    for (int step = 1; step <= stage->n_steps + run->endopt; step++) {
        bool held = step <= stage->n_steps;
        g_autofree char *name =
            held ? g_strdup_printf("stage %d, step %d/%d", stage->number, step, stage->n_steps)
                 : g_strdup_printf("stage %d, free end", stage->number);
        scan_place_step(stage->pairs, stage->origin->x, stage->targets, step, stage->n_steps,
                        targets);
        ScanPoint *point =
            relaxed_scan_go(relaxed, held ? stage->pairs : (ScanPairs){0}, targets, error);
        if (!point) {
            error_prefix(error, "%s: ", name);
            relaxed_scan_save(relaxed, run->files);
            return false;
        }
        g_ptr_array_add(stage->points, point);
        print_point(run, stage->pairs, point, name);
        flaws_note(&run->flaws, run->level->system, run->settings, point, run->start->x, name);
        review_wavefunction(run, name);
    }
    return true;
}

static bool write_trajectory(const GeometryPlace *place, const char *stem, const GPtrArray *points,
                             Error *error) {
    return scan_write_points(place, stem, (ScanPoint *const *)points->pdata, points->len, error);
}

static bool write_stage(const Run *run, const Stage *stage, Error *error) {
    GeometryPlace place = run->settings->place;
    g_autofree char *directory = g_strdup_printf("%s/stage_%02d", place.directory, stage->number);
    const ScanPoint *end = last_of(stage->points);
    place.directory = directory;
    return directory_create(directory, error) &&
           geometry_write(&place, "result", end->x, end->energy, error) &&
           write_trajectory(&place, "scan", stage->points, error);
}

static json_t *describe_bonds(Run *run, const Stage *stage) {
    const System *system = run->level->system;
    g_autoptr(GArray) changes = bond_changes_in_model(system, run->settings->bonds,
                                                      stage->origin->x, last_of(stage->points)->x);
    g_autofree char *text = bond_report_text(changes, system->numbers, 1);
    json_t *report = json_pack("{s:b, s:s}", "changed", changes->len > 0, "summary", text);
    json_object_update_new(report, bond_report_lists(changes, system->numbers, 1));
    bond_changes_mark(changes, run->reacting);
    log_line(run->log, LOG_MILESTONE, "Stage %d ends at %+.2f kcal/mol\n%s", stage->number,
             kcal_above_start(run, last_of(stage->points)), text);
    return report;
}

static json_t *describe_stage(Run *run, const Stage *stage) {
    json_t *pairs = json_array();
    json_t *targets = json_array();
    json_t *energies = json_array();
    json_t *unconverged = json_array();
    for (int i = 0; i < stage->pairs.n; i++) {
        const int *atoms = stage->pairs.tuples[i].atoms;
        json_array_append_new(pairs, json_pack("[ii]", atoms[0] + 1, atoms[1] + 1));
        json_array_append_new(targets, scan_angstrom(stage->targets[i]));
    }
    for (guint i = 0; i < stage->points->len; i++) {
        const ScanPoint *point = stage->points->pdata[i];
        if (i < (guint)stage->n_steps)
            json_array_append_new(energies, json_real(point->energy));
        if (!point->converged)
            json_array_append_new(unconverged, json_integer(i + 1));
    }
    const ScanPoint *end = last_of(stage->points);
    return json_pack(
        "{s:i, s:i, s:b, s:o, s:o, s:o, s:o, s:o, s:f, s:o, s:f, s:o}", "index", stage->number,
        "n_steps", stage->n_steps, "converged", json_array_size(unconverged) == 0,
        "unconverged_steps", unconverged, "pairs_1based", pairs, "initial_distances_angstrom",
        distances_in(stage->pairs, stage->origin->x), "target_distances_angstrom", targets,
        "final_distances_angstrom", distances_in(stage->pairs, end->x), "initial_energy_hartree",
        stage->origin->energy, "energies_hartree", energies, "final_energy_hartree", end->energy,
        "bond_changes", describe_bonds(run, stage));
}

/* Drives the pairs to their distance number `which`, adding what it reaches to `points`. */
static bool run_stage(Run *run, RelaxedScan *relaxed, ScanPairs pairs, int which,
                      const ScanPoint *origin, GPtrArray *points, Error *error) {
    g_autofree double *targets = targets_of(pairs, which);
    Stage stage = {(int)json_array_size(run->stages) + 1, pairs, targets, origin, 0, points};
    if (!scan_count_steps(pairs, origin->x, targets, run->settings->max_step, &stage.n_steps,
                          error) ||
        !walk(run, relaxed, &stage, error) || !write_stage(run, &stage, error))
        return false;
    json_array_append_new(run->stages, describe_stage(run, &stage));
    return true;
}

/* The first half of a scan both ways. It joins the trajectory backwards, and so leads to its own
 * origin, where the walker is put back. */
static bool run_backwards(Run *run, RelaxedScan *relaxed, ScanPairs pairs, ScanPoint *origin,
                          Error *error) {
    ScanResult *result = run->result;
    g_autoptr(GPtrArray) points = new_points();
    bool ok = run_stage(run, relaxed, pairs, 0, origin, points, error);
    if (origin == run->start) { /* it need not come twice */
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
    relaxed_scan_return(relaxed, origin);
    return true;
}

static bool run_stages(Run *run, RelaxedScan *relaxed, Error *error) {
    ScanResult *result = run->result;
    for (guint first = 0; first < run->settings->tuples->len;) {
        ScanPairs pairs = scan_group(run->settings->tuples, first);
        first += (guint)pairs.n;
        int which = pairs.tuples[0].n_distances - 1;
        g_autoptr(ScanPoint) origin = scan_point_ref(last_of(result->ends));
        if (which > 0 && !run_backwards(run, relaxed, pairs, origin, error))
            return false;
        GPtrArray *points = new_points();
        bool ok = run_stage(run, relaxed, pairs, which, origin, points, error);
        g_ptr_array_extend_and_steal(result->frames, points);
        if (!ok)
            return false;
        g_ptr_array_add(result->ends, scan_point_ref(last_of(result->frames)));
    }
    return true;
}

static bool write_profile(const Run *run, Error *error) {
    const GPtrArray *frames = run->result->frames;
    g_autofree double *energies = g_new(double, frames->len);
    for (guint i = 0; i < frames->len; i++)
        energies[i] = kcal_above_start(run, frames->pdata[i]);
    g_autofree char *path =
        g_build_filename(run->settings->place.directory, "scan_profile.png", NULL);
    list_file(run->files, "scan_profile.png");
    return plot_profile(
        &(Profile){"Frame", "ΔE (kcal/mol)", (int)frames->len, energies, .marks_peak = true}, path,
        error);
}

static bool finish(Run *run, Error *error) {
    const GeometryPlace *place = &run->settings->place;
    const GPtrArray *frames = run->result->frames;
    guint highest = 0;
    for (guint i = 0; i < frames->len; i++)
        if (kcal_above_start(run, frames->pdata[i]) > kcal_above_start(run, frames->pdata[highest]))
            highest = i;
    const ScanPoint *top = frames->pdata[highest];
    json_object_update_new(run->summary,
                           json_pack("{s:s, s:i, s:i, s:i, s:f, s:f}", "status", "completed",
                                     "n_stages", (int)json_array_size(run->stages), "n_unconverged",
                                     run->flaws.unconverged.count, "highest_frame", (int)highest,
                                     "highest_energy_hartree", top->energy,
                                     "highest_above_start_kcal", kcal_above_start(run, top)));
    log_line(run->log, LOG_MILESTONE,
             "Highest: frame %u (from 0), %+.2f kcal/mol\nTrajectory: %s/scan_trj.xyz", highest,
             kcal_above_start(run, top), place->directory);
    list_geometry(run->files, place, "scan", "_trj.xyz");
    list_geometry(run->files, place, "highest", ".xyz");
    return write_trajectory(place, "scan", frames, error) &&
           geometry_write(place, "highest", top->x, top->energy, error) &&
           write_profile(run, error);
}

static bool run_scan_from(Run *run, RelaxedScan *relaxed, Error *error) {
    const GeometryPlace *place = &run->settings->place;
    run->start = relaxed_scan_begin(relaxed, run->log, error);
    if (!run->start) {
        relaxed_scan_save(relaxed, run->files);
        return false;
    }
    g_ptr_array_add(run->result->frames, scan_point_ref(run->start));
    g_ptr_array_add(run->result->ends, scan_point_ref(run->start));
    if (run_stages(run, relaxed, error))
        return finish(run, error);
    Error second; /* the first failure is the one to report */
    if (write_trajectory(place, "partial_scan", run->result->frames, &second))
        list_geometry(run->files, place, "partial_scan", "_trj.xyz");
    return false;
}

bool stage_scan(Calculator *level, const double *x, const ScanOptions *settings, bool endopt,
                ScanResult *result, Log *log, json_t *summary, Error *error) {
    g_autofree bool *reacting = scanned_atoms(level->system, settings);
    Run run = {level,        settings,      endopt,
               result,       log,           summary,
               json_array(), json_object(), .reacting = reacting};
    *result = (ScanResult){new_points(), new_points()};
    json_object_update_new(summary,
                           json_pack("{s:o, s:o}", "stages", run.stages, "files", run.files));
    Trajectory cycles = {0};
    g_autoptr(RelaxedScan) relaxed = relaxed_scan_new(
        level->potential, x,
        (RelaxedScanOptions){settings, log, .cycles = settings->dump ? &cycles : NULL});
    bool ok =
        (!settings->dump || trajectory_open(&cycles, &settings->place, "optimization", error)) &&
        run_scan_from(&run, relaxed, error) &&
        (!settings->dump || trajectory_commit(&cycles, error));
    if (ok && settings->dump)
        list_geometry(run.files, &settings->place, "optimization", "_trj.xyz");
    flaws_warn(&run.flaws, log);
    warn_of_near_cuts(level->system, reacting, log);
    trajectory_discard(&cycles);
    scan_point_free(run.start);
    return ok;
}
