/* mlmm md */
#include "report/md.h"
#include "cli/calculation.h"
#include "cli/settings/tuple_list.h"

#define LONGEST_WARMING 0.4 /* ps, unless more is asked for */
#define LONGEST_STEP 4.0    /* fs */

enum { USUAL_FRAMES = 100 };

static double picoseconds_or(const Settings *settings, const char *key, double fallback) {
    return (settings_given(settings, key) ? settings_real(settings, key) : fallback) *
           TIME_PER_PICOSECOND;
}

static bool read_options(MdOptions *md, const Settings *settings, const System *system,
                         Error *error) {
    double time = settings_real(settings, "time_ps");
    bool nve = g_str_equal(settings_text(settings, "ensemble"), "nve");
    *md = (MdOptions){time * TIME_PER_PICOSECOND,
                      picoseconds_or(settings, "frame_interval_ps", time / (double)USUAL_FRAMES),
                      picoseconds_or(settings, "warm_ps", fmin(LONGEST_WARMING, time / 2)),
                      settings_real(settings, "temperature") * HARTREE_PER_KELVIN,
                      nve ? 0 : settings_real(settings, "friction") / TIME_PER_PICOSECOND,
                      {system->topology,
                       .step = settings_real(settings, "time_step_fs") * TIME_PER_FEMTOSECOND,
                       .has_no_thermostat = nve},
                      (guint64)settings_int(settings, "seed"),
                      .allows_reactions = settings_bool(settings, "allow_reactions")};
    if (settings_real(settings, "time_step_fs") > LONGEST_STEP)
        return fail(error, ERROR_USAGE, "the usual steps are 1 fs, and 2 fs with -b none",
                    "--time-step-fs is above the limit of %g", LONGEST_STEP);
    return !nve || !settings_given(settings, "friction") ||
           fail(error, ERROR_USAGE, "leave one of them out", "--ensemble nve has no --friction");
}

bool run_md(Job *job, Error *error) {
    g_auto(Calculation) calculation = {0};
    g_auto(MdResult) result = {0};
    const Task *task = &calculation.task;
    MdOptions options;
    if (!calculation_open(&calculation, job, FORCES_ON_MOVABLE, error) ||
        !read_options(&options, &job->settings, calculation.system, error))
        return false;
    g_autoptr(GArray) restraints = options.restraints =
        restraints_read(&job->settings, calculation.system, calculation.x, &job->log, error);
    if (!restraints || job->dry_run)
        return restraints != NULL;
    if (!stage_md(task, calculation.x, &options, &result, error))
        return false;
    if (result.stopped)
        job->hint = "check the protonation and the charge there, leave the group that takes or "
                    "gives the atom out of the QM region, or add --allow-reactions";
    return report_md(task, &options, &result, job->summary, error);
}
