/* mlmm sp */
#include "cli/calculation.h"
#include "cli/settings/search_options.h"
#include "report/single_point.h"

/* hessian.npy has a row for every atom, so this bounds its length: 29 GB, nearly all holes. */
enum { MOST_ATOMS_WITH_HESSIAN = 20000 };

bool run_sp(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    g_auto(Calculation) calculation = {0};
    g_auto(ModeOptions) modes = {0};
    g_auto(SinglePointResult) result = {0};
    bool hessian = settings_bool(settings, "hess");
    if (!calculation_open(&calculation, job, FORCES_ON_ALL, error) ||
        (hessian && !mode_options_read(&modes, settings, calculation.system, calculation.x, error)))
        return false;
    if (!hessian)
        mode_options_warn_unused(settings, "without --hess", &job->log);
    if (hessian && calculation.system->structure->n_atoms > MOST_ATOMS_WITH_HESSIAN)
        return fail(error, ERROR_USAGE,
                    "use `mlmm freq --dump-hess`, which keeps the active block alone",
                    "--hess is limited to systems of %d atoms", MOST_ATOMS_WITH_HESSIAN);
    if (job->dry_run)
        return true;
    if (!stage_single_point(&calculation.task, calculation.x, hessian ? &modes : NULL, &result,
                            error))
        return false;
    report_single_point(&calculation.task, &result, job->summary);
    return true;
}
