/* mlmm opt: from its options to its stage. */
#include "cli/calculation.h"
#include "cli/distance_list.h"
#include "cli/search_options.h"
#include "cli/stage_options.h"
#include "qmmm/restraints.h"
#include "report/searches.h"
#include "workflow/hints.h"

static GArray *read_restraints(const Settings *settings, const System *system, const double *x,
                               Log *log, Error *error) {
    Structure structure = system_at(system, x);
    g_autoptr(GArray) restraints = restraints_from_texts(
        settings_list(settings, "dist_freeze"), &structure, settings_bool(settings, "one_based"),
        restraint_constant_read(settings), error);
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
        read_restraints(settings, calculation.system, calculation.x, &job->log, error);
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
