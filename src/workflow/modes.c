#include "workflow/modes.h"

#include "base/system.h"
#include "chem/selection.h"
#include "math/vector.h"

static bool choose_atoms(bool *active, const Settings *settings, const System *system,
                         Error *error) {
    int n_atoms = system->structure->n_atoms;
    const char *mode = settings_text(settings, "active_dof_mode");
    bool partial = g_str_equal(mode, "partial");
    bool limited =
        settings_given(settings, "hess_cutoff") || settings_given(settings, "hess_mm_atoms");
    g_autofree bool *near = g_new0(bool, n_atoms);
    if (!partial && settings_given(settings, "hess_cutoff"))
        return fail(error, ERROR_USAGE, "leave one of them out",
                    "--hess-cutoff needs --active-dof-mode partial, not %s", mode);
    if (settings_given(settings, "hess_cutoff"))
        select_near(system->structure, system->in_qm,
                    settings_real(settings, "hess_cutoff") * BOHR_PER_ANGSTROM, near);
    if (!select_by_option(settings, "hess_mm_atoms", 1, n_atoms, near, error))
        return false;
    for (int atom = 0; atom < n_atoms; atom++) {
        bool outside = partial ? near[atom] || !limited : !g_str_equal(mode, "ml-only");
        active[atom] = g_str_equal(mode, "all")
                           ? system->numbers[atom] != 0
                           : system->movable[atom] && (system->in_qm[atom] || outside);
    }
    return true;
}

bool mode_settings_read(ModeOptions *modes, const Settings *settings, const System *system,
                        Error *error) {
    int n_atoms = system->structure->n_atoms;
    *modes = (ModeOptions){g_new(bool, n_atoms),
                           g_str_equal(settings_text(settings, "hessian_calc_mode"), "Analytical"),
                           settings_real(settings, "zero_cutoff")};
    return choose_atoms(modes->active, settings, system, error) &&
           hessian_check_size(n_atoms, modes->active, error);
}

void mode_settings_clear(ModeOptions *modes) {
    g_free(modes->active);
}

void mode_settings_unused(const Settings *settings, const char *reason, Log *log) {
    static const char *const keys[] = {"hess_cutoff", "active_dof_mode", "hessian_calc_mode"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *name = option_name(option_by_key(settings->command, keys[i]), false);
        if (settings_typed(settings, keys[i]))
            log_warning(log, "%s has no effect %s", name, reason);
    }
}

static void show_progress(int done, int all, void *log) {
    log_line(log, LOG_PROGRESS, "Hessian: %d of %d gradients", done, all);
}

HessianOptions modes_plan(const Task *task, bool analytic) {
    return (HessianOptions){.analytic = analytic,
                            .checkpoints = task->checkpoints,
                            .n_gradients = &task->level->tally.n_hessian_gradients,
                            .cancelled = system_interrupted,
                            .progress = show_progress,
                            .context = task->log};
}

Hessian *modes_hessian(const Task *task, const double *x, const ModeOptions *settings,
                       Error *error) {
    HessianOptions plan = modes_plan(task, settings->analytic);
    return hessian_whole(task->level->potential, x, settings->active, &plan, error);
}

Vibrations *modes_at(const Task *task, const double *x, const ModeOptions *settings, Error *error) {
    g_autoptr(Hessian) hessian = modes_hessian(task, x, settings, error);
    return hessian ? vibrations_new(task->level->potential, x, hessian, error) : NULL;
}

json_t *modes_list(const Vibrations *vibrations, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_real(round(vibrations->wavenumbers[i] * 1e4) / 1e4));
    return list;
}

bool modes_animate(const Task *task, const char *prefix, const double *x, const double *mode,
                   double wavenumber, Animation animation, json_t *names, Error *error) {
    size_t n = task_dimension(task);
    g_autofree char *stem = g_strdup_printf("%s_%+.2fcm-1", prefix, wavenumber);
    g_autofree double *swung = vector_new(n);
    g_autoptr(Frames) frames = frames_new(task->level->potential, x);
    for (int i = 0; i < animation.n_frames; i++) {
        vector_assign(n, swung, x);
        vector_add(n, swung, animation.amplitude * sin(2 * G_PI * i / animation.n_frames), mode);
        frames_add(frames, swung, NAN);
    }
    json_auto_t *listing = json_object();
    Task unlisted = *task;
    unlisted.summary = listing;
    if (!task_write_frames(&unlisted, stem, frames, error))
        return false;
    const char *key = NULL;
    json_t *name = NULL;
    json_object_foreach (json_object_get(listing, "files"), key, name)
        json_array_append(names, name);
    return true;
}

Flatten flatten_read(const Settings *settings) {
    return (Flatten){settings_bool(settings, "flatten"),
                     settings_real(settings, "flatten_amp") * BOHR_PER_ANGSTROM,
                     settings_int(settings, "flatten_max_iter")};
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
        if (!potential_evaluate(task->level->potential, sides, 2, error))
            return false;
        vector_assign(n, x, sides[sides[1].energy < sides[0].energy].x);
    }
    return true;
}
