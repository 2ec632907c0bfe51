/* mlmm opt: from its options to its stage. */
#include "cli/calculation.h"
#include "cli/settings/search_options.h"
#include "cli/settings/stage_options.h"
#include "cli/settings/tuple_list.h"
#include "report/searches.h"
#include "workflow/hints.h"

bool opt_options_read(OptOptions *opt, const Settings *settings, const System *system,
                      const double *x, Error *error) {
    *opt = (OptOptions){.search = minimum_options_read(settings),
                        .dump = settings_bool(settings, "dump"),
                        .print_every = settings_int(settings, "print_every"),
                        .flatten = flatten_read(settings)};
    return !opt->flatten.wanted || mode_options_read(&opt->modes, settings, system, x, error);
}

bool run_opt(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    g_auto(Calculation) calculation = {0};
    g_auto(OptOptions) options = {0};
    g_auto(OptResult) result = {0};
    if (!calculation_open(&calculation, job, FORCES_ON_MOVABLE, error) ||
        !opt_options_read(&options, settings, calculation.system, calculation.x, error))
        return false;
    if (!options.flatten.wanted)
        mode_options_warn_unused(settings, "without --flatten", &job->log);
    options.restraints =
        restraints_read(settings, calculation.system, calculation.x, &job->log, error);
    if (!options.restraints)
        return false;
    if (options.restraints->len && options.flatten.wanted)
        return fail(error, ERROR_USAGE, "leave one of them out",
                    "--flatten needs a free minimum, which --dist-freeze does not give");
    if (job->dry_run)
        return true;
    if (!stage_opt(&calculation.task, calculation.x, &options, &result, error))
        return false;
    job->hint = opt_hint(&result);
    report_opt(&calculation.task, &options, &result, job->summary);
    return true;
}
