/* mlmm irc: from its options to its stage. */
#include "cli/calculation.h"
#include "cli/settings/search_options.h"
#include "cli/settings/stage_options.h"
#include "report/searches.h"
#include "workflow/hints.h"

#include <string.h>

bool irc_options_read(IrcStageOptions *irc, const Settings *settings, const System *system,
                      Error *error) {
    bool stops = !settings_bool(settings, "never_stop");
    const char *prefix = settings_text(settings, "prefix");
    *irc = (IrcStageOptions){
        .branch = {.step_length = settings_real(settings, "step_size"),
                   .max_steps = settings_int(settings, "max_cycles"),
                   .first_fall = settings_real(settings, "displ_energy"),
                   .rms_gradient = stops ? settings_real(settings, "rms_grad_thresh") : 0,
                   .energy_change = stops ? settings_real(settings, "energy_thresh") : 0,
                   .positive_definite = settings_bool(settings, "pos_def"),
                   .hessian_every = settings_int(settings, "hessian_recalc")},
        .directions = {settings_bool(settings, "forward"), settings_bool(settings, "backward")},
        .root = settings_int(settings, "root"),
        .zero_cutoff = settings_real(settings, "zero_cutoff"),
        .hessian_method = hessian_method_read(settings),
        .dump_path = settings_text(settings, "dump_hess"),
        .hessian_path = settings_text(settings, "read_hess"),
        .prefix = prefix ? prefix : ""};
    if (!irc->directions[0] && !irc->directions[1])
        return fail(error, ERROR_USAGE, "leave one of them on",
                    "with --no-forward and --no-backward there is nothing to follow");
    if (strchr(irc->prefix, '/'))
        return fail(error, ERROR_USAGE, "use --out-dir to choose the directory",
                    "irc.prefix must be without a slash");
    return !(irc->branch.positive_definite || irc->dump_path) ||
           hessian_check_size(system->structure->n_atoms, system->movable, error);
}

bool run_irc(Job *job, Error *error) {
    g_auto(Calculation) calculation = {0};
    g_auto(IrcResult) result = {0};
    IrcStageOptions options;
    const Task *task = &calculation.task;
    if (!calculation_open(&calculation, job, FORCES_ON_MOVABLE, error) ||
        !irc_options_read(&options, &job->settings, calculation.system, error))
        return false;
    if (job->dry_run)
        return true;
    if (!stage_irc(task, calculation.x, &options, &result, error))
        return false;
    job->hint = irc_hint(&result);
    return report_irc(task, &options, &result, job->summary, error);
}
