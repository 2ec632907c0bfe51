/* mlmm check */
#include "cli/commands.h"
#include "cli/settings/model_options.h"
#include "report/preparation.h"

bool run_check(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    CheckOptions options = {system_options_of_input(settings), model_options_read(settings),
                            .measure = settings_bool(settings, "measure") && !job->dry_run};
    g_auto(CheckResult) result = {0};
    if (!level_read(&options.model.level, settings, &job->log, error) ||
        !refine_options_read(&options.refine, settings, &options.model.level, NULL, &job->log,
                             error))
        return false;
    bool sound = stage_check(&options, &job->log, &result, error);
    report_check(&result, job->summary);
    return sound;
}
