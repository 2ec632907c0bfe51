/* mlmm pmf */
#include "report/pmf.h"
#include "cli/settings/earlier_model.h"
#include "cli/settings/level_options.h"
#include "cli/settings/scan_options.h"

enum { MOST_REPLICAS = 100 };

/* The scan only has to show which bonds change, so it is a rough one with the defaults of `scan`.
 */
static bool coordinate_by_scan(const Job *job, const Calculation *calculation,
                               ReactionCoordinate *coordinate, double **top, Error *error) {
    const Task *task = &calculation->task;
    g_auto(ScanOptions) scan = {0};
    Settings part;
    settings_init(&part, &command_scan);
    json_object_set(part.values, "scan_lists", json_object_get(job->settings.values, "scan_lists"));
    json_object_set_new(part.values, "thresh", json_string("gau_loose"));
    bool ok = scan_options_read(&scan, &part, task, calculation->x, 1, (ScanNumbering){0}, error) &&
              coordinate_check_tuples(scan.tuples, calculation->system, error) &&
              (job->dry_run || coordinate_from_tuples(task, calculation->x, scan.tuples,
                                                      &scan.search, coordinate, top, error));
    settings_clear(&part);
    return ok;
}

static bool coordinate_of_path(const Calculation *calculation, const Frames *path,
                               ReactionCoordinate *coordinate, Error *error) {
    g_autofree double *product = frames_geometry(path, -1);
    return coordinate_from_ends(&calculation->task, calculation->x, product, coordinate, error);
}

static bool read_refinement(Job *job, const Calculation *calculation, RefineOptions *refine,
                            Error *error) {
    if (!settings_text(&job->settings, "refine"))
        return true;
    if (!refine_options_read(refine, &job->settings, &calculation->model->options.level,
                             job->out_dir, &job->log, error))
        return false;
    if (job->share.n_tasks)
        return fail(
            error, ERROR_USAGE,
            "leave out --share: one run trains the correction, and samples on all its threads",
            "--refine cannot be shared among the tasks of a job array");
    if (refine->max_gradients < FEWEST_PMF_GRADIENTS)
        return fail(error, ERROR_USAGE, "raise --refine-max-gradients",
                    "a profile needs %d gradients or more, to train the correction and to test it",
                    FEWEST_PMF_GRADIENTS);
    return refine_options_check(refine, &calculation->task, calculation->x, error);
}

static bool compute(Job *job, const Calculation *calculation, const RefineOptions *refine,
                    const ReactionCoordinate *coordinate, const Frames *path, const double *top,
                    Error *error) {
    const Settings *settings = &job->settings;
    const Task *task = &calculation->task;
    g_auto(PmfRefinement) refinement = {0};
    g_auto(PmfResult) result = {0};
    PmfOptions options = {settings_real(settings, "temperature") * HARTREE_PER_KELVIN,
                          settings_real(settings, "target_error") / KCAL_PER_HARTREE,
                          settings_real(settings, "window_time_ps") * TIME_PER_PICOSECOND,
                          settings_real(settings, "max_time_ps") * TIME_PER_PICOSECOND,
                          (guint64)settings_int(settings, "seed"),
                          settings_int(settings, "replicas"),
                          path,
                          top,
                          .share = job->share};
    if (!(refine->level.kind
              ? stage_refined_pmf(task, calculation->x, coordinate, &options, refine, &refinement,
                                  &result, error)
              : stage_pmf(task, calculation->x, coordinate, &options, &result, error)))
        return false;
    job->status = "share_done";
    if (job->share.n_tasks)
        return true;
    const PmfCheck *failure = pmf_first_failure(&result);
    job->hint = failure ? g_intern_string(failure->hint) : NULL;
    bool ok = report_pmf(&options, &result, refinement.trainer ? &refinement : NULL, job->summary,
                         job->text, error);
    job->status = g_intern_string(json_get_string(job->summary, "status"));
    return ok;
}

bool run_pmf(Job *job, Error *error) {
    g_auto(EarlierModel) earlier = {0};
    g_auto(Calculation) calculation = {0};
    RefineOptions refine = {0};
    const char *from = settings_text(&job->settings, "from");
    bool scans = settings_given(&job->settings, "scan_lists");
    if (from ? scans : !scans || !settings_given(&job->settings, "input"))
        return fail(
            error, ERROR_USAGE,
            "give --input with --scan-lists, or else --from and the directory of an `mlmm all`",
            from ? "--from and --scan-lists each say which reaction is meant"
                 : "no reaction is given");
    if (settings_int(&job->settings, "replicas") > MOST_REPLICAS)
        return fail(error, ERROR_USAGE, "lower --target-error, which adds as many as it needs",
                    "--replicas is above the limit of %d", MOST_REPLICAS);
    if ((from && !(earlier_model_apply(&earlier, job, from, error) &&
                   earlier_model_check_step(&earlier, false, error))) ||
        !calculation_open(&calculation, job, FORCES_ON_MOVABLE, error) ||
        !read_refinement(job, &calculation, &refine, error))
        return false;
    g_autoptr(Frames) path = from ? earlier_model_path(&earlier, &calculation, error) : NULL;
    g_autofree double *top = NULL;
    ReactionCoordinate coordinate;
    return (from ? path && coordinate_of_path(&calculation, path, &coordinate, error)
                 : coordinate_by_scan(job, &calculation, &coordinate, &top, error)) &&
           (job->dry_run || compute(job, &calculation, &refine, &coordinate, path, top, error));
}
