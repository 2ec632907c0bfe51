#include "workflow/single_point.h"

#include "io/npy.h"
#include "io/xyz.h"
#include "math/vector.h"

static bool write_hessian(const Task *task, const double *x, const ModeOptions *modes,
                          SinglePointResult *result, Error *error) {
    g_autofree char *path = task_path(task, "hessian.npy");
    g_autoptr(Hessian) hessian = modes_hessian(task, x, modes, error);
    if (!hessian || !npy_write_block(path, task_potential(task)->n_atoms, hessian->set->atoms,
                                     hessian->set->size, hessian->values, error))
        return false;
    task_list_file(task, "hessian.npy");
    result->n_hessian_atoms = hessian->set->size;
    log_line(task->log, LOG_MILESTONE, "Hessian, over %d atoms: %s", hessian->set->size, path);
    return true;
}

void single_point_result_clear(SinglePointResult *result) {
    qm_analysis_clear(&result->analysis);
}

bool stage_single_point(const Task *task, const double *x, const ModeOptions *hessian,
                        SinglePointResult *result, Error *error) {
    g_autofree double *forces = vector_new(task_dimension(task));
    g_autofree char *path = task_path(task, "forces.npy");
    const EnergyTerms *energy = &result->energy;
    if (!calculator_energy(task->calculator, x, forces, &result->energy, error))
        return false;
    vector_scale(task_dimension(task), forces, -1);
    if (!npy_write(path, forces, task_dimension(task) / 3, 3, error))
        return false;
    task_list_file(task, "forces.npy");
    if (task_system(task)->topology)
        log_line(
            task->log, LOG_PROGRESS,
            "MM(real)    %18.9f hartree\nMM(model)   %18.9f hartree\nHigh(model) %18.9f hartree",
            energy->real_mm, energy->model_mm, energy->model_high);
    log_line(task->log, LOG_MILESTONE, "Energy      %18.9f hartree", energy->total);
    if (task->calculator->state)
        result->analysis = qm_analyse(task->calculator->state);
    task_review(task);
    log_line(task->log, LOG_MILESTONE, "Forces: %s", path);
    return !hessian || write_hessian(task, x, hessian, result, error);
}

void dft_result_clear(DftResult *result) {
    qm_analysis_clear(&result->analysis);
}

static bool write_capped_region(const Task *task, const double *x, double energy, Error *error) {
    const QmRegion *region = task_system(task)->region;
    g_autoptr(Structure) capped = structure_new(qm_region_size(region));
    for (int i = 0; i < capped->n_atoms; i++)
        capped->atoms[i].number = region->numbers[i];
    qm_region_place(region, x, capped->x);
    g_autofree char *path = task_path(task, "ml_region_with_linkH.xyz");
    AtomicFile file;
    if (!atomic_file_open(&file, path, error))
        return false;
    xyz_write_frame(file.stream, capped, capped->x, energy, NULL);
    return atomic_file_commit(&file, error);
}

bool stage_dft(const Task *task, const double *x, DftResult *result, Error *error) {
    g_autofree double *gradient = vector_new(task_dimension(task));
    if (!calculator_energy(task->calculator, x, gradient, &result->energy, error))
        return false;
    result->analysis = qm_analyse(task->calculator->state);
    task_review(task);
    log_line(task->log, LOG_MILESTONE, "DFT(model)  %18.9f hartree\nEnergy      %18.9f hartree",
             result->energy.model_high, result->energy.total);
    return write_capped_region(task, x, result->energy.model_high, error);
}
