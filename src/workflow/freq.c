#include "workflow/freq.h"

#include "base/call_context.h"
#include "math/vector.h"
#include "opt/convergence.h"
#include "workflow/hessian_file.h"

typedef struct {
    const Task *task;
    const FreqOptions *options;
    Point point;
    Vibrations *vibrations;
} Analysis;

void freq_options_clear(FreqOptions *options) {
    mode_options_clear(&options->modes);
}

void freq_result_clear(FreqResult *result) {
    g_clear_pointer(&result->wavenumbers, g_array_unref);
    g_clear_pointer(&result->mode_files, g_ptr_array_unref);
}

/* The indices of the modes, in the order of --sort. Imaginary ones come first, and fall in size. */
static size_t *sort_modes(const Analysis *analysis) {
    const Vibrations *v = analysis->vibrations;
    size_t *order = g_new0(size_t, v->n_modes + 1);
    size_t below = analysis->options->sort_by_size ? vibrations_count_imaginary(v, 0) : 0;
    size_t above = below;
    for (size_t rank = 0; rank < v->n_modes; rank++) {
        bool imaginary = below > 0 && (above == v->n_modes ||
                                       -v->wavenumbers[below - 1] < v->wavenumbers[above]);
        order[rank] = imaginary ? --below : above++;
    }
    return order;
}

/* Printing their numbers takes as long as finding the modes, so each has a thread. */
static bool animate(const Analysis *analysis, const double *modes, const size_t *order,
                    size_t count, GPtrArray *names, Error *error) {
    const Task *task = analysis->task;
    g_autofree GPtrArray **by_rank = g_new(GPtrArray *, count + 1);
    bool ok = true;
    CallContext *call = call_context();
#pragma omp parallel for schedule(dynamic) reduction(&& : ok)
    for (size_t rank = 0; rank < count; rank++) {
        WITHIN_CALL(call);
        g_autofree char *prefix = g_strdup_printf("mode_%04zu", rank + 1);
        Error problem;
        by_rank[rank] = strings_new();
        if (ok && !modes_animate(task, prefix, analysis->point.x,
                                 modes + order[rank] * task_dimension(task),
                                 analysis->vibrations->wavenumbers[order[rank]],
                                 analysis->options->animation, by_rank[rank], &problem)) {
            ok = false;
#pragma omp critical
            *error = problem;
        }
    }
    for (size_t rank = 0; rank < count; rank++)
        g_ptr_array_extend_and_steal(names, by_rank[rank]);
    return ok;
}

static bool write_modes(const Analysis *analysis, GPtrArray *names, Error *error) {
    const Task *task = analysis->task;
    const Vibrations *v = analysis->vibrations;
    g_autofree size_t *order = sort_modes(analysis);
    g_autoptr(GString) table = g_string_new("");
    size_t n_written = MIN((size_t)analysis->options->max_write, v->n_modes);
    size_t n_needed = 0;
    for (size_t rank = 0; rank < v->n_modes; rank++) {
        g_string_append_printf(table, "%4zu  %+12.4f\n", rank + 1, v->wavenumbers[order[rank]]);
        n_needed = rank < n_written ? MAX(n_needed, order[rank] + 1) : n_needed;
    }
    g_autofree double *modes = n_needed ? vibrations_modes(v, n_needed, error) : NULL;
    g_autofree char *path = task_path(task, "frequencies_cm-1.txt");
    return (modes || !n_needed) && file_write(path, table->str, table->len, error) &&
           (!modes || animate(analysis, modes, order, n_written, names, error));
}

/* Returns the largest. */
static double review_forces(const Analysis *analysis) {
    const AtomSet *set = analysis->vibrations->set;
    g_autofree double *compact = vector_new(atom_set_dimension(set));
    atom_set_gather(set, analysis->point.gradient, compact);
    double force = vector_largest(atom_set_dimension(set), compact);
    if (force > preset_by_name("gau_loose")->limits.max_force)
        log_warning(analysis->task->log,
                    "the geometry is not stationary (a force of %.1e hartree/bohr), so its "
                    "frequencies and thermochemistry mean little: give the final_geometry.xyz of "
                    "opt or tsopt at this level",
                    force);
    return force;
}

static void summarise(const Analysis *analysis, FreqResult *result) {
    const Task *task = analysis->task;
    const Vibrations *v = analysis->vibrations;
    const ThermoOptions *conditions = &analysis->options->thermo;
    size_t n_imaginary = vibrations_count_imaginary(v, analysis->options->modes.zero_cutoff);
    log_line(task->log, LOG_MILESTONE, "Modes: %zu over %d atoms, %zu imaginary", v->n_modes,
             v->set->size, n_imaginary);
    for (size_t k = 0; k < MIN(n_imaginary, 10); k++)
        log_line(task->log, LOG_MILESTONE, "  %.2fi cm-1", -v->wavenumbers[k]);
    *result = (FreqResult){analysis->point.energy,
                           review_forces(analysis),
                           v->set->size,
                           modes_list(v, v->n_modes),
                           (int)n_imaginary,
                           thermo_of(conditions, v, task_system(task)->numbers, analysis->point.x),
                           strings_new()};
    if (n_imaginary > 1)
        log_warning(task->log,
                    "there are %zu imaginary modes, which the thermochemistry leaves out",
                    n_imaginary);
    log_line(task->log, LOG_MILESTONE,
             "Zero-point energy  %16.9f hartree\nEnthalpy           %16.9f hartree\n"
             "Free energy        %16.9f hartree at %g K",
             result->thermo.zero_point, result->energy + result->thermo.enthalpy,
             result->energy + result->thermo.free_energy, conditions->temperature);
}

static Vibrations *analyse(const Analysis *analysis, Error *error) {
    const Task *task = analysis->task;
    const FreqOptions *options = analysis->options;
    const char *path = options->dump_path;
    g_autoptr(Hessian) hessian =
        options->read_path ? hessian_file_read(options->read_path, task->calculator,
                                               analysis->point.x, options->modes.active, error)
                           : modes_hessian(task, analysis->point.x, &options->modes, error);
    if (!hessian || (path && !hessian_file_write(path, task->calculator->model, &analysis->point,
                                                 hessian, error)))
        return NULL;
    return vibrations_new(task_potential(task), analysis->point.x, hessian, error);
}

bool stage_freq(const Task *task, const double *x, const FreqOptions *options, FreqResult *result,
                Error *error) {
    g_autofree double *gradient = vector_new(task_dimension(task));
    Analysis analysis = {task, options, {x, 0, gradient}, NULL};
    if (!potential_evaluate(task_potential(task), &analysis.point, 1, error))
        return false;
    task_review(task);
    g_autoptr(Vibrations) vibrations = analyse(&analysis, error);
    analysis.vibrations = vibrations;
    if (!vibrations)
        return false;
    summarise(&analysis, result);
    return write_modes(&analysis, result->mode_files, error);
}

bool stage_freq_array_task(const Task *task, const double *x, const FreqOptions *options,
                           ArrayTask share, Error *error) {
    HessianOptions hessian = modes_hessian_options(task, options->modes.method);
    return hessian_array_task(task_potential(task), x, options->modes.active, &hessian, share,
                              error);
}
