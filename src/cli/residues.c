/* mlmm residues */
#include "report/residues.h"
#include "cli/reruns/rerun.h"
#include "cli/settings/earlier_model.h"

typedef struct {
    Job *job;
    const EarlierModel *earlier;
    const Frames *states; /* of the first conformer */
    ResidueAnalysis *analysis;
} Passes;

static bool pass_over_another(const Passes *passes, ResiduePass pass, int index, Error *error) {
    const Task *first = passes->analysis->task;
    g_auto(Rerun) other = {0};
    rerun_begin(&other, passes->job, &passes->job->settings, "residues");
    g_clear_pointer(&other.job.checkpoints, g_free);
    g_autoptr(Frames) states =
        earlier_model_open(passes->earlier, index, &other.job, &other.calculation, error);
    Task task = other.calculation.task;
    task.checkpoints = first->checkpoints;
    if (!states || !pass(passes->analysis, index, &task, states, error))
        return false;
    first->calculator->counts.n_gradients += task.calculator->counts.n_gradients;
    return true;
}

static bool pass_over_conformers(const Passes *passes, ResiduePass pass, const char *label,
                                 Error *error) {
    ResidueAnalysis *analysis = passes->analysis;
    for (int i = 0; i < analysis->n_conformers; i++) {
        log_line(&passes->job->log, LOG_PROGRESS, "Conformer %d/%d: %s", i + 1,
                 analysis->n_conformers, label);
        if (!(i ? pass_over_another(passes, pass, i, error)
                : pass(analysis, 0, analysis->task, passes->states, error)))
            return false;
    }
    return true;
}

bool run_residues(Job *job, Error *error) {
    g_auto(EarlierModel) earlier = {0};
    g_auto(Calculation) calculation = {0};
    if (!earlier_model_apply(&earlier, job, settings_text(&job->settings, "from"), error) ||
        !earlier_model_check_step(&earlier, true, error))
        return false;
    g_autoptr(Frames) states = earlier_model_open(&earlier, 0, job, &calculation, error);
    if (!states || job->dry_run)
        return states != NULL;
    g_auto(ResidueAnalysis) analysis =
        residue_analysis_new(&calculation.task, states, earlier_model_n_conformers(&earlier));
    Passes passes = {job, &earlier, states, &analysis};
    if (!pass_over_conformers(&passes, residues_to_first_order, "all residues, to first order",
                              error))
        return false;
    residues_choose_leading(&analysis, settings_int(&job->settings, "recompute"));
    if (calculation.model->charges &&
        !pass_over_conformers(&passes, residues_recompute, "the leading ones, self-consistently",
                              error))
        return false;
    earlier_model_warn_of_level(&earlier, &calculation);
    bool ok = report_residues(&analysis, states, earlier_model_is_verified(&earlier), job->summary,
                              job->text, error);
    job->status = g_intern_string(json_get_string(job->summary, "status"));
    job->hint = g_intern_string(json_get_string(job->summary, "hint"));
    return ok;
}
