#include "workflow/task.h"

#include "base/system.h"
#include "math/vector.h"
#include "workflow/bond_changes.h"

TaskOutput task_output_new(const Calculator *calculator) {
    const QmCounts *counts = calculator ? &calculator->counts : &(QmCounts){0};
    return (TaskOutput){strings_new(), NAN, system_seconds(), counts->n_gradients,
                        counts->n_hessian_gradients};
}

Checkpoint *task_checkpoint(const Task *task, const char *kind, const double *x, Archiver archiver,
                            void *state) {
    Checkpoint *checkpoint = checkpoint_new(task->checkpoints, kind, archiver, state);
    checkpoint_depend(checkpoint, x, task_dimension(task) * sizeof *x);
    return checkpoint;
}

char *task_path(const Task *task, const char *name) {
    return g_build_filename(task->place.directory, name, NULL);
}

void task_list_file(const Task *task, const char *name) {
    g_ptr_array_add(task->output->files, g_strdup(name));
}

bool task_write_geometry(const Task *task, const char *stem, const double *x, double energy,
                         Error *error) {
    if (!geometry_write(&task->place, stem, x, energy, error))
        return false;
    list_geometry(task->output->files, &task->place, stem, ".xyz");
    return true;
}

bool task_write_frame(const Task *task, const char *stem, const Frames *frames, int index,
                      Error *error) {
    g_autofree double *x = frames_geometry(frames, index);
    return task_write_geometry(task, stem, x, frames_energy(frames, index), error);
}

bool task_write_frames(const Task *task, const char *stem, const Frames *frames, Error *error) {
    Trajectory trajectory;
    bool ok = trajectory_open(&trajectory, &task->place, stem, error);
    for (int i = 0; ok && i < frames_count(frames); i++) {
        g_autofree double *x = frames_geometry(frames, i);
        ok = trajectory_add(&trajectory, x, frames_energy(frames, i), error);
    }
    ok = ok && trajectory_commit(&trajectory, error);
    trajectory_discard(&trajectory);
    if (ok)
        list_geometry(task->output->files, &task->place, stem, "_trj.xyz");
    return ok;
}

void task_write_last_good(const Task *task, const double *x, double energy) {
    Error second;
    task_write_geometry(task, "last_good_geometry", x, energy, &second);
}

GArray *task_bond_changes(const Task *task, const double *before, const double *after) {
    return bond_changes_in_region(task_system(task), task->bonds, before, after);
}

GArray *task_bond_changes_along(const Task *task, const Frames *frames) {
    g_autofree double *first = frames_geometry(frames, 0);
    g_autofree double *last = frames_geometry(frames, -1);
    return task_bond_changes(task, first, last);
}

bool task_bonds_differ(const Task *task, const double *before, const double *after) {
    g_autoptr(GArray) changes = task_bond_changes(task, before, after);
    return changes->len > 0;
}

void task_review(const Task *task) {
    task->output->gap = calculator_review(task->calculator, task->log);
}

bool task_review_at(const Task *task, const double *x, Error *error) {
    g_autofree double *gradient = vector_new(task_dimension(task));
    if (!potential_high_level(task_potential(task), &(Point){x, 0, gradient}, 1, error))
        return false;
    task_review(task);
    return true;
}

bool task_write_text(const Task *task, const char *name, const GString *text, Error *error) {
    g_autofree char *path = task_path(task, name);
    task_list_file(task, name);
    return file_write(path, text->str, text->len, error);
}
