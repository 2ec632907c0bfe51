#include "workflow/pipeline/reaction_path.h"

#include "math/vector.h"
#include "workflow/bond_changes.h"
#include "workflow/pipeline/stage.h"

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
    pipeline_check(pipeline, NULL, "scan", !record.n_unconverged,
                   record.n_unconverged ? "%d points did not converge" : "every point converged",
                   record.n_unconverged);
    g_ptr_array_set_size(ends, 0);
    for (int i = 0; i < frames_count(record.frames); i++)
        g_ptr_array_add(ends, frames_geometry(record.frames, i));
    return true;
}

static bool run_path(const Pipeline *pipeline, const Task *task, const void *given,
                     StageRecord *record, Error *error) {
    g_autoptr(GPtrArray) ends = copy_geometries(task, given);
    g_auto(SegmentsResult) result = {0};
    if (!stage_path_search(task, ends, &pipeline->options->split, &result, error))
        return false;
    record->status = result.converged ? SEARCH_CONVERGED : SEARCH_NOT_CONVERGED;
    for (guint i = 0; i < result.segments->len; i++) {
        const Segment *segment = &g_array_index(result.segments, Segment, i);
        SegmentRecord kept = {frames_count(segment->mep.frames), segment->is_bridge,
                              segment->mep.converged};
        g_array_append_val(record->segments, kept);
        frames_append(record->frames, segment->mep.frames, 0, kept.n_frames - 1);
    }
    for (guint i = 0; i < ends->len; i++)
        frames_add(record->frames, ends->pdata[i], NAN);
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
static void check_given_ends(Pipeline *pipeline, const GPtrArray *given, const Frames *frames,
                             int n_ends) {
    for (guint i = 0; i < given->len; i++) {
        g_autofree double *minimised = frames_geometry(frames, (int)i - n_ends);
        g_autoptr(GArray) changes = task_bond_changes(&pipeline->task, given->pdata[i], minimised);
        g_autofree char *text = bond_changes_line(changes, task_system(&pipeline->task));
        if (changes->len)
            pipeline_check(pipeline, NULL, "structures", false, "minimising structure %u %s", i + 1,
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
    const GArray *tuples = pipeline->options->scan.tuples;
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
            pipeline_check(pipeline, NULL, "product", false,
                           "the scan %s %s, but that is undone when its end is minimised",
                           change->formed ? "formed" : "broke",
                           pair_label(task_system(task), (int[]){change->a, change->b}).text);
    }
}

bool pipeline_find_path(Pipeline *pipeline, const GPtrArray *given, Error *error) {
    const SegmentsResult *path = &pipeline->result->path;
    bool scans = pipeline->options->mode == MODE_SCAN;
    g_autoptr(GPtrArray) ends = copy_geometries(&pipeline->task, given);
    if (scans && !scan_for_ends(pipeline, ends, error))
        return false;
    int n_ends = (int)ends->len;
    g_auto(StageRecord) record = {0};
    Stage stage = {STAGE_PATH, run_path, ends, ends->pdata[n_ends - 1], "path", NULL};
    if (!pipeline_run_stages(pipeline, 1, &stage, &record, error))
        return false;
    take_path(pipeline, &record);
    pipeline_check(pipeline, NULL, "path", path->converged,
                   path->converged ? "converged, with its ends"
                                   : "it, its climbing image or one of its ends did not converge");
    g_autofree double *reactant = frames_geometry(record.frames, -n_ends);
    g_autofree double *product = frames_geometry(record.frames, -1);
    if (scans)
        check_scanned_bonds(pipeline, reactant, ends->pdata[n_ends - 1], product);
    /* A scan both ways starts at neither end. */
    if (!scans || g_array_index(pipeline->options->scan.tuples, DistanceTuple, 0).n_distances == 1)
        check_given_ends(pipeline, given, record.frames, n_ends);
    return pipeline->observer->path(&pipeline->task, path, error);
}
