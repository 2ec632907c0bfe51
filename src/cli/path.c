/* mlmm path-opt and path-search: from their options to their stages. */
#include "cli/calculation.h"
#include "workflow/bond_changes.h"
#include "workflow/path_splitting.h"

/* Ends nearer than this (bohr, RMS) give a path no direction. */
#define LEAST_DISTANCE 0.02

static bool open_ends(Calculation *calculation, Job *job, bool just_two, GPtrArray *ends,
                      Error *error) {
    const Settings *settings = &job->settings;
    const json_t *inputs = settings_list(settings, "input");
    size_t count = json_array_size(inputs);
    if (count < 2 || (just_two && count > 2))
        return fail(error, ERROR_USAGE,
                    "give -i REACTANT PRODUCT; path-search also takes structures between them",
                    "a path needs two structures, and --input has %zu", count);
    mep_warn_of_idle_limit(settings, &job->log);
    System *system = endpoints_load(settings, inputs, settings_list(settings, "ref_pdb"), ends,
                                    &job->log, error);
    return calculation_open(calculation, job, system, FORCES_ON_MOVABLE, error);
}

static void describe_path(const Task *task, const Mep *mep, bool converged) {
    const System *system = task_system(task);
    const Frames *frames = mep->frames;
    int top = frames_top(frames);
    double start = frames_energy(frames, 0);
    double barrier = (frames_energy(frames, top) - start) * KCAL_PER_HARTREE;
    double change = (frames_energy(frames, -1) - start) * KCAL_PER_HARTREE;
    json_t *energies = json_array();
    for (int i = 0; i < frames_count(frames); i++)
        json_array_append_new(energies, json_real(frames_energy(frames, i)));
    g_autofree double *first = frames_geometry(frames, 0);
    g_autofree double *last = frames_geometry(frames, -1);
    g_autoptr(GArray) changes = task_bond_changes(task, first, last);
    g_autofree bool *reacting = g_new0(bool, system->structure->n_atoms);
    bond_changes_mark(changes, reacting);
    warn_of_near_cuts(system, reacting, task->log);
    const char *status = converged ? "converged" : "not_converged";
    log_line(task->log, LOG_MILESTONE,
             "Result: %s; barrier %.2f at image %d, change %+.2f kcal/mol", status, barrier, top,
             change);
    json_object_update_new(
        task->summary,
        json_pack("{s:s, s:b, s:b, s:i, s:i, s:o, s:f, s:f, s:i, s:f, s:f, s:f, s:o}", "status",
                  status, "converged", converged, "climbed", mep->climbed, "n_cycles",
                  mep->n_cycles, "n_images", frames_count(frames), "image_energies_hartree",
                  energies, "reactant_energy_hartree", start, "product_energy_hartree",
                  frames_energy(frames, -1), "hei_index", top, "hei_energy_hartree",
                  frames_energy(frames, top), "barrier_kcal", barrier, "delta_kcal", change,
                  "bond_changes", bond_report_lists(changes, system->numbers, 1)));
}

static bool stage_path(const Task *task, GPtrArray *ends, const MepOptions *settings,
                       Error *error) {
    g_auto(Mep) mep = {0};
    bool converged = true;
    if (!endpoints_prepare(task, ends, &settings->ends, &converged, error))
        return false;
    if (core_distance(task->level->potential, ends->pdata[0], ends->pdata[1]) < LEAST_DISTANCE)
        return fail(error, ERROR_INPUT,
                    "give different minima, or --no-preopt to keep them as they are",
                    "the ends of the path are one and the same structure");
    if (!mep_find(task, ends->pdata[0], ends->pdata[1], settings, &mep, error) ||
        !mep_review(task, &mep, settings, "the path", error))
        return false;
    describe_path(task, &mep, converged && mep.converged && !mep_failed_to_climb(&mep, settings));
    return task_write_frames(task, "final_geometries", mep.frames, error) &&
           task_write_frame(task, "hei", mep.frames, frames_top(mep.frames), error) &&
           task_plot_frames(task, "mep_plot.png", "Image", mep.frames, 0, error);
}

bool run_path_opt(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    g_auto(Calculation) calculation = {0};
    g_autoptr(GPtrArray) ends = endpoints_new();
    MepOptions mep;
    if (!mep_settings_read(&mep, settings, error) ||
        !open_ends(&calculation, job, true, ends, error))
        return false;
    static const char *const keys[] = {"fix_first", "fix_last"};
    for (int end = 0; end < 2; end++)
        mep.path.free_ends[end] =
            !settings_bool(settings, settings_typed(settings, "fix_ends") ? "fix_ends" : keys[end]);
    json_object_set_new(job->summary, "mep_mode", json_string(settings_text(settings, "mep_mode")));
    return job->dry_run || stage_path(&calculation.task, ends, &mep, error);
}

bool split_settings_read(SplitOptions *split, const Settings *settings, Error *error) {
    const char *refine = settings_text(settings, "refine_mode");
    *split = (SplitOptions){.max_depth = settings_int(settings, "max_depth"),
                            .n_bridge_nodes = settings_int(settings, "max_nodes_bridge"),
                            .n_kink_nodes = settings_int(settings, "kink_max_nodes"),
                            .max_kinks = settings_int(settings, "max_seq_kink"),
                            .stitch = settings_real(settings, "stitch_rmsd") * BOHR_PER_ANGSTROM,
                            .bridge = settings_real(settings, "bridge_rmsd") * BOHR_PER_ANGSTROM};
    if (!mep_settings_read(&split->mep, settings, error))
        return false;
    if (settings_given(settings, "max_nodes_segment") && !settings_typed(settings, "max_nodes"))
        split->mep.path.n_inner = settings_int(settings, "max_nodes_segment");
    split->mep.ends.superpose = settings_bool(settings, "align");
    split->from_minima =
        refine ? g_str_equal(refine, "minima") : split->mep.path.method == PATH_MAXFLUX;
    return MAX(split->mep.path.n_inner, MAX(split->n_bridge_nodes, split->n_kink_nodes)) <=
               MEP_MAX_NODES ||
           fail(error, ERROR_USAGE, "20 are usual", "a path may have %d nodes at most",
                MEP_MAX_NODES);
}

bool run_path_search(Job *job, Error *error) {
    g_auto(Calculation) calculation = {0};
    g_autoptr(GPtrArray) ends = endpoints_new();
    g_autoptr(GArray) segments = segments_new();
    const Task *task = &calculation.task;
    SplitOptions split;
    bool converged = true;
    if (!split_settings_read(&split, &job->settings, error) ||
        !open_ends(&calculation, job, false, ends, error))
        return false;
    if (job->dry_run)
        return true;
    json_object_set_new(job->summary, "pipeline_mode", json_string("path-search"));
    if (!endpoints_prepare(task, ends, &split.mep.ends, &converged, error) ||
        !segments_find(task, ends, &split, segments, error) ||
        !segments_report(task, segments, &split, &converged, error))
        return false;
    json_object_set_new(job->summary, "status", json_string(converged ? "success" : "partial"));
    return true;
}
