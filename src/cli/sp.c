/* mlmm sp */
#include "base/system.h"
#include "cli/calculation.h"
#include "io/npy.h"
#include "math/vector.h"
#include "workflow/modes.h"

/* hessian.npy has a row for every atom, so this bounds its length: 29 GB, nearly all holes. */
enum { MOST_ATOMS_WITH_HESSIAN = 20000 };

static json_t *energy_terms(const Calculator *level, const Point *point, const Log *log) {
    EnergyTerms terms = calculator_energy_terms(level, point);
    if (level->system->topology)
        log_line(
            log, LOG_PROGRESS,
            "MM(real)    %18.9f hartree\nMM(model)   %18.9f hartree\nHigh(model) %18.9f hartree",
            terms.real_mm, terms.model_mm, terms.model_high);
    log_line(log, LOG_MILESTONE, "Energy      %18.9f hartree", point->energy);
    return json_pack("{s:f, s:f, s:f}", "real_mm", terms.real_mm, "model_mm", terms.model_mm,
                     "model_high", terms.model_high);
}

static bool write_hessian(const Task *task, const ModeOptions *modes, Error *error) {
    const Structure *structure = task_system(task)->structure;
    g_autofree char *path = task_path(task, "hessian.npy");
    g_autoptr(Hessian) hessian = modes_hessian(task, structure->x, modes, error);
    if (!hessian || !npy_write_block(path, structure->n_atoms, hessian->set->atoms,
                                     hessian->set->size, hessian->values, error))
        return false;
    task_list_file(task, "hessian.npy");
    json_object_update_new(task->summary, json_pack("{s:o, s:i}", "hessian_path", json_text(path),
                                                    "n_hessian_atoms", hessian->set->size));
    log_line(task->log, LOG_MILESTONE, "Hessian, over %d atoms: %s", hessian->set->size, path);
    return true;
}

/* `modes` is NULL if no Hessian is wanted. */
static bool single_point(const Task *task, const ModeOptions *modes, Error *error) {
    const System *system = task_system(task);
    double started = system_seconds();
    g_autofree double *forces = vector_new(task_dimension(task));
    g_autofree char *path = task_path(task, "forces.npy");
    Point point = {system->structure->x, 0, forces};
    if (!potential_evaluate(task->level->potential, &point, 1, error))
        return false;
    vector_scale(task_dimension(task), forces, -1);
    if (!npy_write(path, forces, task_dimension(task) / 3, 3, error))
        return false;
    json_object_update_new(task->summary,
                           json_pack("{s:s, s:s, s:o, s:o, s:f, s:o, s:o, s:n}", "stage", "sp",
                                     "status", "ok", "input", json_text(system->input_path),
                                     "real_parm7", json_text(system->topology_path), "energy_au",
                                     point.energy, "energy_terms",
                                     energy_terms(task->level, &point, task->log), "forces_path",
                                     json_text(path), "hessian_path"));
    task_list_file(task, "forces.npy");
    calculator_review(task->level, task->log, task->summary);
    log_line(task->log, LOG_MILESTONE, "Forces: %s", path);
    if (modes && !write_hessian(task, modes, error))
        return false;
    json_object_set_new(task->summary, "elapsed",
                        json_sprintf("%.3f s", system_seconds() - started));
    return true;
}

bool run_sp(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    g_auto(Calculation) calculation = {0};
    g_auto(ModeOptions) modes = {0};
    bool hessian = settings_bool(settings, "hess");
    System *system = system_load(settings, false, &job->log, error);
    if (!calculation_open(&calculation, job, system, FORCES_ON_ALL, error) ||
        (hessian && !mode_settings_read(&modes, settings, system, error)))
        return false;
    if (!hessian)
        mode_settings_unused(settings, "without --hess", &job->log);
    if (hessian && system->structure->n_atoms > MOST_ATOMS_WITH_HESSIAN)
        return fail(error, ERROR_USAGE,
                    "use `mlmm freq --dump-hess`, which keeps the active block alone",
                    "--hess is limited to systems of %d atoms", MOST_ATOMS_WITH_HESSIAN);
    return job->dry_run || single_point(&calculation.task, hessian ? &modes : NULL, error);
}
