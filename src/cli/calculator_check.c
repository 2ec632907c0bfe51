#include "cli/calculator_check.h"

#include "math/vector.h"

/* What two evaluations may differ by: hartree, and a share of the energy for single precision. */
#define ABSOLUTE_NOISE 1e-6
#define RELATIVE_NOISE 3e-7

static void archive_energy(Archive *archive, void *energy) {
    archive_double(archive, energy);
}

bool calculator_check_unchanged(const Task *task, const double *x, Error *error) {
    g_autofree double *gradient = vector_new(task_dimension(task));
    Point point = {x, 0, gradient};
    if (!potential_high_level(task_potential(task), &point, 1, error))
        return false;
    double before = point.energy;
    bool found = false;
    g_autoptr(Checkpoint) checkpoint =
        task_checkpoint(task, "calculator", x, archive_energy, &before);
    if (!checkpoint_load(checkpoint, &found, error))
        return false;
    if (!found)
        return checkpoint_save(checkpoint, true, error);
    return fabs(point.energy - before) <= ABSOLUTE_NOISE + RELATIVE_NOISE * fabs(before) ||
           fail(error, ERROR_USAGE,
                "pass --no-resume to move that run aside, or --resume if the difference is noise",
                "the calculator gave the run in %s %.6f hartree for its start, and now gives %.6f",
                task->place.directory, before, point.energy);
}
