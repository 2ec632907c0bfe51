/* mlmm opt: from its options to its stage. */
#include "workflow/opt.h"
#include "cli/calculation.h"
#include "cli/distance_list.h"
#include "qmmm/restraints.h"

static GArray *read_restraints(const Settings *settings, const System *system, Log *log,
                               Error *error) {
    double k =
        settings_real(settings, "bias_k") / EV_PER_HARTREE * ANGSTROM_PER_BOHR * ANGSTROM_PER_BOHR;
    g_autoptr(GArray) restraints =
        restraints_from_texts(settings_list(settings, "dist_freeze"), system->structure,
                              settings_bool(settings, "one_based"), k, error);
    for (guint i = 0; restraints && i < restraints->len; i++) {
        const Restraint *restraint = &g_array_index(restraints, Restraint, i);
        AtomLabel a = atom_label(system->structure, restraint->atoms[0]);
        AtomLabel b = atom_label(system->structure, restraint->atoms[1]);
        if (!system->movable[restraint->atoms[0]] && !system->movable[restraint->atoms[1]]) {
            error_set(error, ERROR_USAGE, "check the atom numbers, or let one of them move",
                      "--dist-freeze: %s and %s are both frozen", a.text, b.text);
            return NULL;
        }
        log_line(log, LOG_MILESTONE, "Restraint: %s to %s at %.3f Å", a.text, b.text,
                 restraint->target * ANGSTROM_PER_BOHR);
    }
    return g_steal_pointer(&restraints);
}

bool run_opt(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    g_auto(Calculation) calculation = {0};
    g_auto(OptOptions) opt = {0};
    System *system = system_load(settings, settings_bool(settings, "mm_only"), &job->log, error);
    if (!calculation_open(&calculation, job, system, FORCES_ON_MOVABLE, error) ||
        !opt_settings_read(&opt, settings, system, error))
        return false;
    if (!opt.flatten.wanted)
        mode_settings_unused(settings, "without --flatten", &job->log);
    opt.restraints = read_restraints(settings, system, &job->log, error);
    if (!opt.restraints)
        return false;
    if (opt.restraints->len && opt.flatten.wanted)
        return fail(error, ERROR_USAGE, "leave one of them out",
                    "--flatten needs a free minimum, which --dist-freeze does not give");
    const double *x = system->structure->x;
    g_autoptr(Frames) result = frames_new(calculation.task.level->potential, x);
    return job->dry_run || stage_opt(&calculation.task, x, &opt, result, error);
}
