/* mlmm all: the order of its stages, and its verdict. */
#include "workflow/pipeline/stage.h"

#include "cli/calculation.h"
#include "io/structure_file.h"
#include "math/vector.h"
#include "workflow/bond_changes.h"
#include "workflow/dft.h"
#include "workflow/scan_review.h"

static bool scan(const Pipeline *pipeline, const Task *task, const void *x, Frames *frames,
                 Error *error) {
    g_auto(ScanResult) result = {0};
    ScanOptions settings = pipeline->plan.scan;
    settings.place = task->place;
    settings.checkpoints = task->checkpoints;
    if (!stage_scan(task->level, x, &settings, pipeline->plan.scan_endopt, &result, task->log,
                    task->summary, error))
        return false;
    for (guint i = 0; i < result.ends->len; i++) {
        const ScanPoint *end = result.ends->pdata[i];
        frames_add(frames, end->x, end->energy);
    }
    return true;
}

/* Replaces the one structure by the start and the results of the scan's stages. */
static bool make_ends(Pipeline *pipeline, GPtrArray *ends, Error *error) {
    g_auto(Outcome) outcome = {0};
    const char *given = settings_text(&pipeline->job->settings, "scan_out_dir");
    g_autofree char *directory =
        given ? path_absolute(given) : task_path(&pipeline->task, "_work/scan");
    if (!pipeline_step(pipeline, &(Step){"scan", directory, scan, ends->pdata[0], NULL}, &outcome,
                       error))
        return false;
    int n_unconverged = (int)json_get_number(outcome.summary, "n_unconverged");
    pipeline_check(pipeline, !n_unconverged, "scan",
                   n_unconverged ? "%d points did not converge" : "every point converged",
                   n_unconverged);
    g_ptr_array_set_size(ends, 0);
    for (int i = 0; i < frames_count(outcome.frames); i++)
        g_ptr_array_add(ends, frames_geometry(outcome.frames, i));
    return true;
}

/* Leaves the frames of all segments, one after the other, and then the prepared ends. */
static bool find_path(const Pipeline *pipeline, const Task *task, const void *input, Frames *frames,
                      Error *error) {
    const GPtrArray *given = input;
    const SplitOptions *settings = &pipeline->plan.split;
    g_autoptr(GPtrArray) ends = endpoints_new();
    g_autoptr(GArray) segments = segments_new();
    bool converged = true;
    for (guint i = 0; i < given->len; i++)
        g_ptr_array_add(ends, vector_copy(task_dimension(task), given->pdata[i]));
    if (!endpoints_prepare(task, ends, &settings->mep.ends, &converged, error) ||
        !segments_find(task, ends, settings, segments, error) ||
        !segments_report(task, segments, settings, &converged, error))
        return false;
    json_object_set_new(task->summary, "converged", json_boolean(converged));
    for (guint i = 0; i < segments->len; i++) {
        const Frames *segment = g_array_index(segments, Segment, i).mep.frames;
        frames_append(frames, segment, 0, frames_count(segment) - 1);
    }
    for (guint i = 0; i < ends->len; i++)
        frames_add(frames, ends->pdata[i], NAN);
    return true;
}

/* A structure that the user gave must keep its bonds when it is minimised. */
static void check_given_ends(Pipeline *pipeline, const GPtrArray *given, const Frames *frames,
                             int n_ends) {
    for (guint i = 0; i < given->len; i++) {
        g_autofree double *minimised = frames_geometry(frames, (int)i - n_ends);
        g_autoptr(GArray) changes = task_bond_changes(&pipeline->task, given->pdata[i], minimised);
        g_autofree char *text = bond_report_line(changes, task_system(&pipeline->task));
        if (changes->len)
            pipeline_check(pipeline, false, "structures", "minimising structure %u %s", i + 1,
                           text);
    }
}

static const DistanceTuple *last_scan_of(const GArray *tuples, int a, int b) {
    const DistanceTuple *last = NULL;
    for (guint i = 0; i < tuples->len; i++) {
        const DistanceTuple *t = &g_array_index(tuples, DistanceTuple, i);
        if (MIN(t->atoms[0], t->atoms[1]) == MIN(a, b) &&
            MAX(t->atoms[0], t->atoms[1]) == MAX(a, b))
            last = t;
    }
    return last;
}

/* The product must have the bonds that the scan's last point had between the scanned atoms, unless
 * that point was still on its way. Any other change is warned of. */
static void check_scanned_bonds(Pipeline *pipeline, const double *reactant, const double *scanned,
                                const double *product) {
    const Task *task = &pipeline->task;
    const GArray *tuples = pipeline->plan.scan.tuples;
    g_autoptr(GArray) made = task_bond_changes(task, reactant, product);
    g_autoptr(GArray) driven = task_bond_changes(task, reactant, scanned);
    for (guint i = 0; i < made->len; i++) {
        const BondChange *change = &g_array_index(made, BondChange, i);
        if (!last_scan_of(tuples, change->a, change->b))
            log_warning(task->log, "the bond %s %s, which the scan did not ask for",
                        pair_label(task_system(task), (int[]){change->a, change->b}).text,
                        change->formed ? "forms" : "breaks");
    }
    for (guint i = 0; i < driven->len; i++) {
        const BondChange *change = &g_array_index(driven, BondChange, i);
        bool kept = false;
        for (guint j = 0; j < made->len; j++)
            kept |= g_array_index(made, BondChange, j).a == change->a &&
                    g_array_index(made, BondChange, j).b == change->b;
        if (!kept && last_scan_of(tuples, change->a, change->b))
            pipeline_check(pipeline, false, "product",
                           "the scan %s %s, but that is undone when its end is minimised",
                           change->formed ? "formed" : "broke",
                           pair_label(task_system(task), (int[]){change->a, change->b}).text);
    }
}

static json_t *new_entry(const Pipeline *pipeline, json_t *segment) {
    json_t *entry =
        json_pack("{s:O, s:O, s:O, s:O, s:O?, s:O?}", "index", json_object_get(segment, "index"),
                  "tag", json_object_get(segment, "tag"), "kind", json_object_get(segment, "kind"),
                  "bond_changes", json_object_get(segment, "bond_changes"), "mep_barrier_kcal",
                  json_object_get(segment, "barrier_kcal"), "mep_delta_kcal",
                  json_object_get(segment, "delta_kcal"));
    json_array_append_new(json_object_get(pipeline->job->summary, "post_segments"), entry);
    return entry;
}

static bool refine_segments(Pipeline *pipeline, const Frames *frames, Error *error) {
    const PipelineOptions *plan = &pipeline->plan;
    json_t *summary = pipeline->job->summary;
    const json_t *segments = json_object_get(summary, "segments");
    bool wanted = plan->with_saddle || plan->with_thermo || plan->with_dft;
    int n_reactive = 0;
    for (size_t i = 0, first = 0; i < json_array_size(segments); i++) {
        json_t *segment = json_array_get(segments, i);
        size_t count = (size_t)json_get_number(segment, "n_images");
        g_autoptr(Frames) own = frames_new(pipeline->task.level->potential, frames->base);
        frames_append(own, frames, (int)first, (int)(first + count) - 1);
        first += count;
        if (!json_get_string(segment, "bond_changes")[0])
            continue;
        json_object_set_new(summary, "n_segments_reactive", json_integer(++n_reactive));
        if (!plan->with_saddle && (frames_top(own) == 0 || frames_top(own) == (int)count - 1))
            pipeline_check(pipeline, false, json_get_string(segment, "tag"),
                           "its highest image is one of its ends, so it has no barrier");
        if (wanted &&
            !pipeline_refine(pipeline, &(Reaction){new_entry(pipeline, segment), own}, error))
            return false;
    }
    if (wanted && !n_reactive)
        pipeline_check(
            pipeline, false, "reaction",
            "no bond changes along the path, so there is no step "
            "to refine; for a change of shape, give its highest image alone with --tsopt");
    return true;
}

static bool follow_path(Pipeline *pipeline, GPtrArray *given, Error *error) {
    static const char *const shared[] = {"segments", "n_segments", "n_images", "energy_diagrams",
                                         "files"};
    json_t *summary = pipeline->job->summary;
    bool scans = pipeline->plan.mode == MODE_SCAN;
    g_autoptr(GPtrArray) ends = endpoints_new();
    g_auto(Outcome) path = {0};
    for (guint i = 0; i < given->len; i++)
        g_ptr_array_add(ends, vector_copy(task_dimension(&pipeline->task), given->pdata[i]));
    if ((scans && !make_ends(pipeline, ends, error)) ||
        !pipeline_step(pipeline, &(Step){"path", NULL, find_path, ends, ends->pdata[ends->len - 1]},
                       &path, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++)
        json_object_set(summary, shared[i], json_object_get(path.summary, shared[i]));
    bool converged = json_is_true(json_object_get(path.summary, "converged"));
    pipeline_check(pipeline, converged, "path",
                   converged ? "converged, with its ends"
                             : "it, its climbing image or one of its ends did not converge");
    int n_ends = (int)ends->len;
    g_autofree double *reactant = frames_geometry(path.frames, -n_ends);
    g_autofree double *product = frames_geometry(path.frames, -1);
    if (scans)
        check_scanned_bonds(pipeline, reactant, ends->pdata[n_ends - 1], product);
    /* A scan both ways starts at neither end. */
    if (!scans || g_array_index(pipeline->plan.scan.tuples, DistanceTuple, 0).n_distances == 1)
        check_given_ends(pipeline, given, path.frames, n_ends);
    g_autoptr(Frames) whole = frames_new(pipeline->task.level->potential, path.frames->base);
    frames_append(whole, path.frames, 0, frames_count(path.frames) - n_ends - 1);
    bool ok = refine_segments(pipeline, whole, error);
    pipeline_add_scene(pipeline, "minimum-energy path", whole);
    return ok;
}

static bool refine_guess(Pipeline *pipeline, const double *x, Error *error) {
    g_autoptr(Frames) guess = frames_new(pipeline->task.level->potential, x);
    json_t *segment = json_pack("{s:i, s:s, s:s, s:s}", "index", 1, "tag", "seg_01", "kind",
                                "tsopt", "bond_changes", "");
    json_object_update_new(pipeline->job->summary,
                           json_pack("{s:[o], s:i, s:i, s:i}", "segments", segment, "n_segments", 1,
                                     "n_segments_reactive", 1, "n_images", 0));
    json_t *entry = new_entry(pipeline, segment);
    frames_add(guess, x, 0);
    bool ok = pipeline_refine(pipeline, &(Reaction){entry, guess}, error);
    const json_t *level = json_object_get(entry, "mlip");
    json_t *changes = json_object_get(entry, "irc_bond_changes");
    json_object_set(entry, "bond_changes", changes);
    json_object_set(segment, "bond_changes", changes);
    json_object_update_new(segment, json_pack("{s:O?, s:O?}", "barrier_kcal",
                                              json_object_get(level, "barrier_kcal"), "delta_kcal",
                                              json_object_get(level, "delta_kcal")));
    return ok;
}

static bool write_region(const Task *task, Error *error) {
    const System *system = task_system(task);
    g_autoptr(Structure) region = structure_subset(system->structure, system->in_qm);
    g_autofree char *path = task_path(task, "ml_region.pdb");
    return !structure_has_names(region) || structure_write(path, region, error);
}

static void set_aside(const char *directory, const char *pattern) {
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        g_autofree char *aside = g_strconcat(path, ".earlier", NULL);
        if (g_regex_match_simple("^(segments|seg_\\d+|structures)$", name, G_REGEX_RAW, 0))
            set_aside(path, pattern);
        else if (g_regex_match_simple(pattern, name, G_REGEX_RAW, 0))
            rename(path, aside);
    }
}

/* An earlier run's results must not pass for those of this one, which may not get as far. */
static void set_earlier_aside(const Job *job, const char *pattern) {
    if (!job->dry_run && !json_is_true(json_object_get(job->summary, "resumed")))
        set_aside(job->out_dir, pattern);
}

static void begin_summary(Pipeline *pipeline, PipelineMode mode) {
    const Settings *settings = &pipeline->job->settings;
    const char *path_mode = settings_bool(settings, "refine_path") ? "path-search" : "path-opt";
    json_t *config = json_object();
    for (OptionWalk walk = {.command = settings->command}; option_next(&walk);)
        if (settings_given(settings, walk.row->key))
            json_object_set_new(config, walk.row->key,
                                json_valid(json_object_get(settings->values, walk.row->key)));
    pipeline->checks = json_array();
    json_object_update_new(
        pipeline->job->summary,
        json_pack("{s:n, s:n, s:n, s:s, s:i, s:o, s:[], s:[], s:[], s:o}", "verdict",
                  "rate_limiting_step", "overall_reaction_energy_kcal", "pipeline_mode",
                  mode == MODE_SADDLE ? "tsopt-only" : path_mode, "n_segments_reactive", 0,
                  "checks", pipeline->checks, "post_segments", "energy_diagrams", "timings",
                  "config", config));
}

static bool calculate(Pipeline *pipeline, GPtrArray *ends, Error *error) {
    const Task *task = &pipeline->task;
    json_auto_t *scenes = json_array();
    g_autoptr(Frames) irc = frames_new(task->level->potential, ends->pdata[0]);
    /* Not before now, for they may be the inputs. */
    set_earlier_aside(pipeline->job, "^(reactant|ts|product|hei_seg_\\d+)\\.(xyz|pdb|cif)$");
    pipeline->scenes = scenes;
    pipeline->irc = irc;
    bool ok = write_region(task, error) &&
              (pipeline->plan.mode == MODE_SADDLE ? refine_guess(pipeline, ends->pdata[0], error)
                                                  : follow_path(pipeline, ends, error));
    Error second; /* the first failure is the one to report */
    Error *late = ok ? error : &second;
    if (!ok && error->kind == ERROR_INTERRUPTED)
        return false;
    if (!ok)
        pipeline_check(pipeline, false, "run", "%s", error->message);
    bool drawn = pipeline_overview(pipeline, late);
    pipeline_judge(pipeline, ok);
    return drawn && pipeline_write_report(pipeline, late) && ok;
}

bool run_all(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    g_auto(Calculation) calculation = {0};
    g_autoptr(GPtrArray) ends = endpoints_new();
    json_auto_t *inputs = json_array();
    Pipeline pipeline = {.job = job};
    PipelineMode mode = MODE_PATH;
    set_earlier_aside(
        job, "^(report\\.html|summary\\.(json|log)|(energy_diagram_\\w+|irc_plot_all)\\.png)$");
    if (!pipeline_mode(settings, &mode, error))
        return false;
    begin_summary(&pipeline, mode);
    if (!pipeline_prepare(&pipeline, inputs, error))
        return false;
    if (!json_array_size(inputs))
        return true;
    System *system = endpoints_load(settings, inputs, settings_list(settings, "ref_pdb"), ends,
                                    &job->log, error);
    bool ok =
        calculation_open(&calculation, job, system, FORCES_ON_MOVABLE, error) &&
        pipeline_plan_read(&pipeline.plan, settings, system, &job->log, error) &&
        (!pipeline.plan.with_dft || job->dry_run || dft_check(system, settings, &job->log, error));
    pipeline.task = calculation.task;
    ok = ok && (job->dry_run || calculate(&pipeline, ends, error));
    pipeline_plan_clear(&pipeline.plan);
    return ok;
}
