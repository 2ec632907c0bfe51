#include "workflow/task.h"

#include "math/vector.h"
#include "report/plot/plot.h"
#include "workflow/bond_changes.h"

#include <omp.h>

/* A worker has threads of its own, and serves one call at a time. */
bool task_splits_in_two(const Task *task) {
    return omp_get_max_threads() > 1 && omp_get_max_threads() < 4 && !task->level->choice.in_worker;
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

static json_t *files_of(const Task *task) {
    if (!json_object_get(task->summary, "files"))
        json_object_set_new(task->summary, "files", json_object());
    return json_object_get(task->summary, "files");
}

void task_list_file(const Task *task, const char *name) {
    list_file(files_of(task), name);
}

bool task_write_geometry(const Task *task, const char *stem, const double *x, double energy,
                         Error *error) {
    if (!geometry_write(&task->place, stem, x, energy, error))
        return false;
    list_geometry(files_of(task), &task->place, stem, ".xyz");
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
        list_geometry(files_of(task), &task->place, stem, "_trj.xyz");
    return ok;
}

void task_write_last_good(const Task *task, const double *x, double energy) {
    Error second;
    task_write_geometry(task, "last_good_geometry", x, energy, &second);
}

bool task_plot_frames(const Task *task, const char *name, const char *x_label, const Frames *frames,
                      int zero, Error *error) {
    int count = frames_count(frames);

    g_autofree double *energies = vector_new((size_t)count);
    for (int i = 0; i < count; i++)
        energies[i] = (frames_energy(frames, i) - frames_energy(frames, zero)) * KCAL_PER_HARTREE;
    g_autofree char *path = task_path(task, name);
    if (!plot_profile(&(Profile){x_label, "ΔE (kcal/mol)", count, energies, .marks_peak = true},
                      path, error))
        return false;
    task_list_file(task, name);
    return true;
}

GArray *task_bond_changes(const Task *task, const double *before, const double *after) {
    return bond_changes_in_model(task_system(task), task->bonds, before, after);
}

bool task_bonds_differ(const Task *task, const double *before, const double *after) {
    g_autoptr(GArray) changes = task_bond_changes(task, before, after);
    return changes->len > 0;
}

bool task_review_at(const Task *task, const double *x, Error *error) {
    g_autofree double *gradient = vector_new(task_dimension(task));
    if (!potential_high_level(task->level->potential, &(Point){x, 0, gradient}, 1, error))
        return false;
    calculator_review(task->level, task->log, task->summary);
    return true;
}
