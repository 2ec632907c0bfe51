/* mlmm dft */
#include "cli/calculation.h"
#include "report/single_point.h"

bool run_dft(Job *job, Error *error) {
    g_auto(Calculation) calculation = {0};
    g_auto(DftResult) result = {0};
    const Task *task = &calculation.task;
    SystemOptions options = system_options_of_input(&job->settings);
    Level level;
    calculation.system = system_load(&options, &job->log, &calculation.x, error);
    if (!calculation.system || !dft_level_read(&level, &job->settings, error) ||
        !calculation_start(&calculation, job, &level, FORCES_ON_ALL, error))
        return false;
    report_dft_method(task, job->summary);
    if (job->dry_run)
        return true;
    if (stage_dft(task, calculation.x, &result, error))
        return report_dft(task, &result, job->summary, error);
    if (error->kind == ERROR_SCF) {
        job->failed_status = "not_converged";
        json_object_update_new(job->summary,
                               json_pack("{s:b, s:n}", "converged", false, "energy_hartree"));
    }
    return false;
}
