#include "workflow/modes.h"

#include "base/system.h"
#include "chem/selection.h"
#include "math/vector.h"

bool mode_options_choose_atoms(ModeOptions *modes, HessianAtoms atoms, const System *system,
                               const double *x, Error *error) {
    int n_atoms = system->structure->n_atoms;
    Structure structure = system_at(system, x);
    bool limited = !isnan(atoms.cutoff) || atoms.mm_atoms;
    g_autofree bool *near = g_new0(bool, n_atoms);
    if (!isnan(atoms.cutoff))
        select_near(&structure, system->in_qm, atoms.cutoff, near);
    if (!select_listed(atoms.mm_atoms, "calc.hess_mm_atoms", 1, n_atoms, near, error))
        return false;
    modes->active = g_new(bool, n_atoms);
    for (int atom = 0; atom < n_atoms; atom++) {
        bool outside = atoms.extent == HESSIAN_PARTIAL ? near[atom] || !limited
                                                       : atoms.extent != HESSIAN_QM_ONLY;
        modes->active[atom] = atoms.extent == HESSIAN_ALL
                                  ? system->numbers[atom] != 0
                                  : system->movable[atom] && (system->in_qm[atom] || outside);
    }
    return hessian_check_size(n_atoms, modes->active, error);
}

void mode_options_clear(ModeOptions *modes) {
    g_free(modes->active);
}

static void show_progress(int done, int all, void *log) {
    log_line(log, LOG_PROGRESS, "Hessian: %d of %d gradients", done, all);
}

HessianOptions modes_hessian_options(const Task *task, HessianMethod method) {
    return (HessianOptions){.method = method,
                            .checkpoints = task->checkpoints,
                            .n_gradients = &task->calculator->counts.n_hessian_gradients,
                            .cancelled = system_interrupted,
                            .progress = show_progress,
                            .context = task->log};
}

Hessian *modes_hessian(const Task *task, const double *x, const ModeOptions *options,
                       Error *error) {
    HessianOptions hessian = modes_hessian_options(task, options->method);
    return hessian_whole(task_potential(task), x, options->active, &hessian, error);
}

GArray *modes_list(const Vibrations *vibrations, size_t count) {
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(double)),
                               count ? vibrations->wavenumbers : NULL, (guint)count);
}

bool modes_animate(const Task *task, const char *prefix, const double *x, const double *mode,
                   double wavenumber, Animation animation, GPtrArray *names, Error *error) {
    size_t n = task_dimension(task);
    g_autofree char *stem = g_strdup_printf("%s_%+.2fcm-1", prefix, wavenumber);
    g_autofree double *swung = vector_new(n);
    g_autoptr(Frames) frames = frames_new(task_potential(task), x);
    for (int i = 0; i < animation.n_frames; i++) {
        vector_assign(n, swung, x);
        vector_add(n, swung, animation.amplitude * sin(2 * G_PI * i / animation.n_frames), mode);
        frames_add(frames, swung, NAN);
    }
    Task unlisted = *task;
    unlisted.output = &(TaskOutput){.files = names};
    return task_write_frames(&unlisted, stem, frames, error);
}

bool flatten_displace(const Task *task, const Flatten *flatten, const double *modes, size_t count,
                      int spared, double *x, Error *error) {
    size_t n = task_dimension(task);
    g_autofree double *storage = vector_new(4 * n);
    for (size_t k = 0; k < count; k++) {
        if ((int)k == spared)
            continue;
        const double *mode = modes + k * n;
        Point sides[2];
        for (size_t side = 0; side < 2; side++) {
            double *there = storage + 2 * side * n;
            vector_assign(n, there, x);
            /* The atom that moves most goes that far, however many others the mode spreads over. */
            vector_add(n, there, (side ? -1 : 1) * flatten->amplitude / vector_largest(n, mode),
                       mode);
            sides[side] = (Point){there, 0, there + n};
        }
        if (!potential_evaluate(task_potential(task), sides, 2, error))
            return false;
        vector_assign(n, x, sides[sides[1].energy < sides[0].energy].x);
    }
    return true;
}
