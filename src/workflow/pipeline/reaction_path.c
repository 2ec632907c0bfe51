#include "workflow/pipeline/reaction_path.h"

#include "math/vector.h"
#include "workflow/bond_changes.h"
#include "workflow/pipeline/checks.h"
#include "workflow/pipeline/electrons.h"
#include "workflow/pipeline/stage.h"

#define LEAST_CHANGE (0.1 * BOHR_PER_ANGSTROM)

static GPtrArray *copy_geometries(const Task *task, const GPtrArray *geometries) {
    GPtrArray *copies = endpoints_new();
    for (guint i = 0; i < geometries->len; i++)
        g_ptr_array_add(copies, vector_copy(task_dimension(task), geometries->pdata[i]));
    return copies;
}

static bool run_scan(const Pipeline *pipeline, const Task *task, const void *x, StageRecord *record,
                     Error *error) {
    g_auto(ScanResult) result = {0};
    if (!stage_scan(task, x, &pipeline->options->scan, &result, error))
        return false;
    record->n_unconverged = result.n_unconverged;
    for (guint i = 0; i < result.ends->len; i++) {
        const ScanPoint *end = result.ends->pdata[i];
        frames_add(record->frames, end->x, end->energy);
    }
    return pipeline->observer->scan(task, &pipeline->options->scan, &result, error);
}

/* Replaces the one structure by the start and the results of the scan's stages. */
static bool scan_for_ends(Pipeline *pipeline, GPtrArray *ends, Error *error) {
    const char *given = pipeline->options->scan_directory;
    g_auto(StageRecord) record = {0};
    g_auto(Stage) stage = {
        STAGE_SCAN,       run_scan,
        ends->pdata[0],   NULL,
        g_strdup("scan"), given ? path_absolute(given) : task_path(&pipeline->task, "_work/scan")};
    if (!pipeline_run_stages(pipeline, 1, &stage, &record, error))
        return false;
    if (frames_count(record.frames) > 1)
        pipeline_check(pipeline, NULL, CHECK_SCAN, !record.n_unconverged,
                       record.n_unconverged ? "%d points did not converge"
                                            : "every point converged",
                       record.n_unconverged);
    g_ptr_array_set_size(ends, 0);
    for (int i = 0; i < frames_count(record.frames); i++)
        g_ptr_array_add(ends, frames_geometry(record.frames, i));
    return true;
}

static bool run_ends(const Pipeline *pipeline, const Task *task, const void *given,
                     StageRecord *record, Error *error) {
    g_autoptr(GPtrArray) ends = copy_geometries(task, given);
    bool converged = true;
    if (!endpoints_prepare(task, ends, &pipeline->options->split.mep.ends, &converged, error))
        return false;
    record->status = converged ? SEARCH_CONVERGED : SEARCH_NOT_CONVERGED;
    for (guint i = 0; i < ends->len; i++)
        frames_add(record->frames, ends->pdata[i], NAN);
    return true;
}

static bool run_path(const Pipeline *pipeline, const Task *task, const void *ends,
                     StageRecord *record, Error *error) {
    g_auto(SegmentsResult) result = {.converged = true};
    if (!segments_find(task, ends, &pipeline->options->split, &result, error))
        return false;
    record->status = result.converged ? SEARCH_CONVERGED : SEARCH_NOT_CONVERGED;
    for (guint i = 0; i < result.segments->len; i++) {
        const Segment *segment = &g_array_index(result.segments, Segment, i);
        SegmentRecord kept = {frames_count(segment->mep.frames), segment->is_bridge,
                              segment->mep.converged};
        g_array_append_val(record->segments, kept);
        frames_append(record->frames, segment->mep.frames, 0, kept.n_frames - 1);
    }
    return true;
}

/* The same way whether the stage has just run or an earlier run finished it. */
static void take_path(Pipeline *pipeline, const StageRecord *record) {
    const Task *task = &pipeline->task;
    SegmentsResult *path = &pipeline->result->path;
    int first = 0;
    for (guint i = 0; i < record->segments->len; i++) {
        SegmentRecord kept = g_array_index(record->segments, SegmentRecord, i);
        Mep mep = {frames_new(task_potential(task), pipeline->x), .converged = kept.converged};
        frames_append(mep.frames, record->frames, first, first + kept.n_frames - 1);
        segments_add(task, path, &mep, kept.is_bridge);
        first += kept.n_frames;
    }
    segments_stitch(task, &pipeline->options->split, path);
    path->converged = record->status == SEARCH_CONVERGED;
    for (guint i = 0; i < record->files->len; i++)
        task_list_file(task, record->files->pdata[i]);
}

/* A structure that the user gave must keep its bonds when it is minimised. */
static bool check_given_ends(Pipeline *pipeline, const GPtrArray *given, const GPtrArray *ends) {
    bool kept = true;
    for (guint i = 0; i < given->len; i++) {
        g_autoptr(GArray) changes =
            task_bond_changes(&pipeline->task, given->pdata[i], ends->pdata[i]);
        g_autofree char *text = bond_changes_line(changes, task_system(&pipeline->task));
        if (changes->len)
            kept = pipeline_check(pipeline, NULL, CHECK_STRUCTURES, false,
                                  "minimising structure %u %s", i + 1, text);
    }
    return kept;
}

static bool is_scanned(const GArray *tuples, int a, int b) {
    for (guint i = 0; i < tuples->len; i++)
        if (variable_has_distance(&g_array_index(tuples, ScanTuple, i).variable, a, b))
            return true;
    return false;
}

/* The product must have the bonds that the scan's last point had between the scanned atoms, unless
 * that point was still on its way. Any other change is warned of. */
static bool check_scanned_bonds(Pipeline *pipeline, const double *reactant, const double *scanned,
                                const double *product) {
    const Task *task = &pipeline->task;
    const GArray *tuples = pipeline->options->scan.tuples;
    g_autoptr(GArray) made = task_bond_changes(task, reactant, product);
    g_autoptr(GArray) driven = task_bond_changes(task, reactant, scanned);
    for (guint i = 0; i < made->len; i++) {
        const BondChange *change = &g_array_index(made, BondChange, i);
        if (!is_scanned(tuples, change->a, change->b))
            log_warning(task->log, "the bond %s %s, which the scan did not ask for",
                        pair_label(task_system(task), (int[]){change->a, change->b}).text,
                        change->formed ? "forms" : "breaks");
    }
    bool all_kept = true;
    for (guint i = 0; i < driven->len; i++) {
        const BondChange *change = &g_array_index(driven, BondChange, i);
        bool kept = false;
        for (guint j = 0; j < made->len; j++)
            kept |= g_array_index(made, BondChange, j).a == change->a &&
                    g_array_index(made, BondChange, j).b == change->b;
        if (!kept && is_scanned(tuples, change->a, change->b))
            all_kept =
                pipeline_check(pipeline, NULL, CHECK_PRODUCT, false,
                               "the scan %s %s, but that is undone when its end is minimised",
                               change->formed ? "formed" : "broke",
                               pair_label(task_system(task), (int[]){change->a, change->b}).text);
    }
    return all_kept;
}

/* Some scanned distance must stay more than half way to where the scan took it. Else the minima are
 * one state, and a path between them would only show what else has moved. */
static bool check_intended_change(Pipeline *pipeline, const GPtrArray *scanned,
                                  const GPtrArray *ends) {
    const GArray *tuples = pipeline->options->scan.tuples;
    for (guint i = 1; i < ends->len; i++)
        for (guint k = 0; k < tuples->len; k++) {
            const CollectiveVariable *variable = &g_array_index(tuples, ScanTuple, k).variable;
            double before = variable_value(variable, ends->pdata[i - 1]);
            double driven =
                variable_offset(variable, variable_value(variable, scanned->pdata[i]), before);
            double kept =
                variable_offset(variable, variable_value(variable, ends->pdata[i]), before);
            if (fabs(kept) > LEAST_CHANGE && kept / driven > 0.5)
                return true;
        }
    return pipeline_check(pipeline, NULL, CHECK_REACTION, false,
                          "every scanned distance goes back when the scan's end is minimised, so "
                          "no intended change happens");
}

static GPtrArray *geometries_of(const Frames *frames) {
    GPtrArray *geometries = endpoints_new();
    for (int i = 0; i < frames_count(frames); i++)
        g_ptr_array_add(geometries, frames_geometry(frames, i));
    return geometries;
}

/* `rough` holds the ends before they were minimised. */
static bool check_ends(Pipeline *pipeline, const GPtrArray *given, const GPtrArray *rough,
                       const GPtrArray *ends) {
    const PipelineOptions *options = pipeline->options;
    if (options->mode != MODE_SCAN)
        return check_given_ends(pipeline, given, ends);
    guint last = ends->len - 1;
    return (!options->scan.keeps_start || check_given_ends(pipeline, given, ends)) &&
           check_scanned_bonds(pipeline, ends->pdata[0], rough->pdata[last], ends->pdata[last]) &&
           check_intended_change(pipeline, rough, ends);
}

/* Leaves the minima that fall short for the user to look at, and sees whether leaking electrons are
 * the cause. */
static bool give_up(Pipeline *pipeline, const GPtrArray *ends, Error *error) {
    const Task *task = &pipeline->task;
    g_autoptr(Frames) states = frames_new(task_potential(task), pipeline->x);
    for (guint i = 0; i < ends->len; i++) {
        g_autofree char *stem = g_strdup_printf("minimised_%02u", i + 1);
        if (!task_write_geometry(task, stem, ends->pdata[i], NAN, error))
            return false;
    }
    for (guint state = 0; state < N_STATES; state++)
        frames_add(states, ends->pdata[state == STATE_PRODUCT ? ends->len - 1 : 0], NAN);
    return pipeline_check_electrons(pipeline, NULL, states, error);
}

bool pipeline_find_path(Pipeline *pipeline, const GPtrArray *given, Error *error) {
    SegmentsResult *path = &pipeline->result->path;
    g_autoptr(GPtrArray) rough = copy_geometries(&pipeline->task, given);
    if (pipeline->options->mode == MODE_SCAN && !scan_for_ends(pipeline, rough, error))
        return false;
    if (rough->len == 1 && !check_given_ends(pipeline, given, rough))
        return give_up(pipeline, rough, error);
    const double *last = rough->pdata[rough->len - 1];
    g_auto(StageRecord) minima = {0};
    if (!pipeline_run_stages(pipeline, 1,
                             &(Stage){STAGE_MINIMUM, run_ends, rough, last, "ends", NULL}, &minima,
                             error))
        return false;
    g_autoptr(GPtrArray) ends = geometries_of(minima.frames);
    if (!check_ends(pipeline, given, rough, ends))
        return give_up(pipeline, ends, error);
    g_auto(StageRecord) record = {0};
    if (!pipeline_run_stages(pipeline, 1, &(Stage){STAGE_PATH, run_path, ends, last, "path", NULL},
                             &record, error))
        return false;
    take_path(pipeline, &record);
    const char *problem = path->converged ? "the minimisation of one of its ends did not converge"
                                          : "the search for it did not converge";
    path->converged &= minima.status == SEARCH_CONVERGED;
    pipeline_check(pipeline, NULL, CHECK_PATH, path->converged, "%s",
                   path->converged ? "converged, with its ends" : problem);
    return pipeline->observer->path(&pipeline->task, path, error);
}
