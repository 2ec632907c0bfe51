/* mlmm freq */
#include "cli/calculation.h"
#include "cli/settings/search_options.h"
#include "cli/settings/stage_options.h"
#include "report/frequencies.h"

#define COLDEST 1e-3 /* K */
#define HOTTEST 1e5
enum { MOST_FRAMES = 1000 };

bool freq_options_read(FreqOptions *freq, const Settings *settings, const System *system,
                       const double *x, Error *error) {
    *freq = (FreqOptions){.thermo = {settings_real(settings, "temperature"),
                                     settings_real(settings, "pressure"),
                                     settings_real(settings, "zero_cutoff"), system->multiplicity,
                                     settings_int(settings, "symmetry_number")},
                          .animation = {settings_real(settings, "amplitude") * BOHR_PER_ANGSTROM,
                                        settings_int(settings, "n_frames")},
                          .max_write = settings_int(settings, "max_write"),
                          .sort_by_size = g_str_equal(settings_text(settings, "sort"), "abs"),
                          .dump = settings_bool(settings, "dump"),
                          .read_path = settings_text(settings, "read_hess"),
                          .dump_path = settings_text(settings, "dump_hess")};
    if (freq->animation.n_frames > MOST_FRAMES)
        return fail(error, ERROR_USAGE, "20 make a smooth animation",
                    "--n-frames is above the limit of %d", MOST_FRAMES);
    if (freq->thermo.temperature < COLDEST || freq->thermo.temperature > HOTTEST)
        return fail(error, ERROR_USAGE, "give it in kelvin",
                    "the temperature must lie from %g to %g K", COLDEST, HOTTEST);
    return mode_options_read(&freq->modes, settings, system, x, error);
}

bool run_freq(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    g_auto(Calculation) calculation = {0};
    g_auto(FreqOptions) options = {0};
    g_auto(FreqResult) result = {0};
    const Task *task = &calculation.task;
    bool all = g_str_equal(settings_text(settings, "active_dof_mode"), "all");
    if (!calculation_open(&calculation, job, all ? FORCES_ON_ALL : FORCES_ON_MOVABLE, error) ||
        !freq_options_read(&options, settings, calculation.system, calculation.x, error))
        return false;
    if (options.read_path && job->share.n_tasks)
        return fail(error, ERROR_USAGE, "leave one of them out",
                    "with --read-hess there is no Hessian for --share to compute");
    if (job->dry_run)
        return true;
    if (job->share.n_tasks)
        return stage_freq_array_task(task, calculation.x, &options, job->share, error);
    return stage_freq(task, calculation.x, &options, &result, error) &&
           report_freq(task, &options, &result, job->summary, error);
}
