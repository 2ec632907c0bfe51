#include "cli/calculation.h"

#include "base/system.h"
#include "workflow/bond_changes.h"

bool calculation_open(Calculation *calculation, Job *job, System *system, Forces forces,
                      Error *error) {
    const Settings *settings = &job->settings;
    *calculation = (Calculation){.system = system};
    if (!system)
        return false;
    int n_atoms = system->structure->n_atoms;
    if (forces == FORCES_ON_MOVABLE && system->n_frozen == n_atoms)
        return fail(error, ERROR_USAGE, "freeze fewer atoms, or use `mlmm sp`",
                    "every atom is frozen");
    calculation->movable = g_new(bool, n_atoms);
    for (int atom = 0; atom < n_atoms; atom++)
        calculation->movable[atom] =
            forces == FORCES_ON_ALL ? system->numbers[atom] != 0 : system->movable[atom];
    Task *task = &calculation->task;
    *task = (Task){.log = &job->log,
                   .checkpoints = job->checkpoints,
                   .place = geometry_place(system->structure, job->out_dir,
                                           settings_bool(settings, "convert_files")),
                   .summary = job->summary};
    if (option_by_key(settings->command, "bond_factor") &&
        !bond_rule_read(settings, &task->bonds, error))
        return false;
    json_object_update_new(job->summary,
                           json_pack("{s:o, s:i, s:i}", "input_file", json_text(system->input_path),
                                     "n_atoms", n_atoms, "n_freeze_atoms", system->n_frozen));
    task->level = calculator_new(system, calculation->movable, settings, &job->log, error);
    system_catch_interrupts();
    return task->level != NULL;
}

void calculation_clear(Calculation *calculation) {
    if (calculation->task.level) {
        level_describe(calculation->task.level, calculation->task.summary);
        calculator_free(calculation->task.level);
    }
    g_free(calculation->movable);
    system_free(calculation->system);
}
