#include "workflow/freq.h"

#include "cli/calculation.h"
#include "math/vector.h"
#include "opt/convergence.h"
#include "options/yaml_file.h"
#include "workflow/hessian_file.h"

#define CAL_PER_HARTREE (1000 * KCAL_PER_HARTREE)

enum { MOST_FRAMES = 1000 };
#define COLDEST 1e-3 /* K */
#define HOTTEST 1e5

typedef struct {
    const Task *task;
    const FreqOptions *settings;
    Point point;
    Vibrations *vibrations;
} Analysis;

bool freq_settings_read(FreqOptions *freq, const Settings *settings, const System *system,
                        Error *error) {
    *freq = (FreqOptions){.thermo = {settings_real(settings, "temperature"),
                                     settings_real(settings, "pressure"),
                                     settings_real(settings, "zero_cutoff"), system->multiplicity,
                                     settings_int(settings, "symmetry_number")},
                          .animation = {settings_real(settings, "amplitude") * BOHR_PER_ANGSTROM,
                                        settings_int(settings, "n_frames")},
                          .max_write = settings_int(settings, "max_write"),
                          .sort_by_size = g_str_equal(settings_text(settings, "sort"), "abs"),
                          .dump = settings_bool(settings, "dump"),
                          .hessian_path = settings_text(settings, "dump_hess")};
    if (freq->animation.n_frames > MOST_FRAMES)
        return fail(error, ERROR_USAGE, "20 make a smooth animation",
                    "--n-frames is above the limit of %d", MOST_FRAMES);
    if (freq->thermo.temperature < COLDEST || freq->thermo.temperature > HOTTEST)
        return fail(error, ERROR_USAGE, "give it in kelvin",
                    "the temperature must lie from %g to %g K", COLDEST, HOTTEST);
    return mode_settings_read(&freq->modes, settings, system, error);
}

void freq_settings_clear(FreqOptions *freq) {
    mode_settings_clear(&freq->modes);
}

/* The indices of the modes, in the order of --sort. Imaginary ones come first, and fall in size. */
static size_t *sort_modes(const Analysis *analysis) {
    const Vibrations *v = analysis->vibrations;
    size_t *order = g_new0(size_t, v->n_modes + 1);
    size_t below = analysis->settings->sort_by_size ? vibrations_count_imaginary(v, 0) : 0;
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
                    size_t count, json_t *names, Error *error) {
    const Task *task = analysis->task;
    json_auto_t *by_rank = json_array();
    for (size_t rank = 0; rank < count; rank++)
        json_array_append_new(by_rank, json_array());
    bool ok = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : ok)
    for (size_t rank = 0; rank < count; rank++) {
        g_autofree char *prefix = g_strdup_printf("mode_%04zu", rank + 1);
        Error problem;
        if (ok && !modes_animate(
                      task, prefix, analysis->point.x, modes + order[rank] * task_dimension(task),
                      analysis->vibrations->wavenumbers[order[rank]], analysis->settings->animation,
                      json_array_get(by_rank, rank), &problem)) {
            ok = false;
#pragma omp critical
            *error = problem;
        }
    }
    for (size_t rank = 0; rank < count; rank++)
        json_array_extend(names, json_array_get(by_rank, rank));
    return ok;
}

static bool write_modes(const Analysis *analysis, Error *error) {
    const Task *task = analysis->task;
    const Vibrations *v = analysis->vibrations;
    g_autofree size_t *order = sort_modes(analysis);
    g_autoptr(GString) table = g_string_new("");
    size_t n_written = MIN((size_t)analysis->settings->max_write, v->n_modes);
    size_t n_needed = 0;
    for (size_t rank = 0; rank < v->n_modes; rank++) {
        g_string_append_printf(table, "%4zu  %+12.4f\n", rank + 1, v->wavenumbers[order[rank]]);
        n_needed = rank < n_written ? MAX(n_needed, order[rank] + 1) : n_needed;
    }
    json_t *names = json_array();
    json_object_set_new(
        task->summary, "files",
        json_pack("{s:s, s:o}", "frequencies_txt", "frequencies_cm-1.txt", "mode_files", names));
    g_autofree double *modes = n_needed ? vibrations_modes(v, n_needed, error) : NULL;
    g_autofree char *path = task_path(task, "frequencies_cm-1.txt");
    return (modes || !n_needed) && file_write(path, table->str, table->len, error) &&
           animate(analysis, modes, order, n_written, names, error);
}

static json_t *describe_thermo(const Analysis *analysis, size_t n_imaginary) {
    const ThermoOptions *plan = &analysis->settings->thermo;
    Thermo t = thermo_of(plan, analysis->vibrations, task_system(analysis->task)->numbers,
                         analysis->point.x);
    double energy = analysis->point.energy;
    log_line(analysis->task->log, LOG_MILESTONE,
             "Zero-point energy  %16.9f hartree\nEnthalpy           %16.9f hartree\n"
             "Free energy        %16.9f hartree at %g K",
             t.zero_point, energy + t.enthalpy, energy + t.free_energy, plan->temperature);
    return json_pack(
        "{s:f, s:f, s:o?, s:i, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f}",
        "temperature_K", plan->temperature, "pressure_atm", plan->pressure, "symmetry_number",
        t.symmetry_number ? json_integer(t.symmetry_number) : NULL, "num_imag_freq",
        (int)n_imaginary, "electronic_energy_ha", energy, "zpe_ha", t.zero_point,
        "zpe_correction_ha", t.zero_point, "thermal_correction_energy_ha", t.energy,
        "thermal_correction_enthalpy_ha", t.enthalpy, "thermal_correction_free_energy_ha",
        t.free_energy, "sum_EE_and_ZPE_ha", energy + t.zero_point, "sum_EE_and_thermal_energy_ha",
        energy + t.energy, "sum_EE_and_thermal_enthalpy_ha", energy + t.enthalpy,
        "sum_EE_and_thermal_free_energy_ha", energy + t.free_energy, "E_thermal_cal_per_mol",
        t.energy * CAL_PER_HARTREE, "Cv_cal_per_mol_K", t.heat_capacity * CAL_PER_HARTREE,
        "S_cal_per_mol_K", t.entropy * CAL_PER_HARTREE);
}

static bool write_thermo(const Task *task, json_t *thermo, Error *error) {
    g_autofree char *path = task_path(task, "thermoanalysis.yaml");
    task_list_file(task, "thermoanalysis.yaml");
    return yaml_write(path, thermo, error);
}

static void warn_unless_stationary(const Analysis *analysis) {
    const AtomSet *set = analysis->vibrations->set;
    g_autofree double *compact = vector_new(atom_set_dimension(set));
    atom_set_gather(set, analysis->point.gradient, compact);
    double force = vector_largest(atom_set_dimension(set), compact);
    json_object_set_new(analysis->task->summary, "max_force", json_real(force));
    if (force > preset_by_name("gau_loose")->limits.max_force)
        log_warning(analysis->task->log,
                    "the geometry is not stationary (a force of %.1e hartree/bohr), so its "
                    "frequencies and thermochemistry mean little: give the final_geometry.xyz of "
                    "opt or tsopt at this level",
                    force);
}

static bool report(const Analysis *analysis, Error *error) {
    const Task *task = analysis->task;
    const Vibrations *v = analysis->vibrations;
    size_t n_imaginary = vibrations_count_imaginary(v, analysis->settings->modes.zero_cutoff);
    log_line(task->log, LOG_MILESTONE, "Modes: %zu over %d atoms, %zu imaginary", v->n_modes,
             v->set->size, n_imaginary);
    for (size_t k = 0; k < MIN(n_imaginary, 10); k++)
        log_line(task->log, LOG_MILESTONE, "  %.2fi cm-1", -v->wavenumbers[k]);
    warn_unless_stationary(analysis);
    if (n_imaginary > 1)
        log_warning(task->log,
                    "there are %zu imaginary modes, which the thermochemistry leaves out",
                    n_imaginary);
    json_t *thermo = describe_thermo(analysis, n_imaginary);
    json_object_update_new(task->summary,
                           json_pack("{s:s, s:f, s:i, s:i, s:i, s:o, s:o, s:o}", "status",
                                     "completed", "energy_hartree", analysis->point.energy,
                                     "n_hessian_atoms", v->set->size, "n_modes", (int)v->n_modes,
                                     "n_imaginary", (int)n_imaginary, "imaginary_frequencies_cm",
                                     modes_list(v, n_imaginary), "thermochemistry", thermo,
                                     "frequencies_cm", modes_list(v, v->n_modes)));
    return write_modes(analysis, error) &&
           (!analysis->settings->dump || write_thermo(task, thermo, error));
}

static Vibrations *analyse(const Analysis *analysis, Error *error) {
    const Task *task = analysis->task;
    const char *path = analysis->settings->hessian_path;
    g_autoptr(Hessian) hessian =
        modes_hessian(task, analysis->point.x, &analysis->settings->modes, error);
    if (!hessian ||
        (path && !hessian_file_write(path, task->level, &analysis->point, hessian, error)))
        return NULL;
    return vibrations_new(task->level->potential, analysis->point.x, hessian, error);
}

bool stage_freq(const Task *task, const double *x, const FreqOptions *settings, Error *error) {
    g_autofree double *gradient = vector_new(task_dimension(task));
    Analysis analysis = {task, settings, {x, 0, gradient}, NULL};
    if (!potential_evaluate(task->level->potential, &analysis.point, 1, error))
        return false;
    calculator_review(task->level, task->log, task->summary);
    g_autoptr(Vibrations) vibrations = analyse(&analysis, error);
    analysis.vibrations = vibrations;
    return vibrations && report(&analysis, error);
}

static bool do_share(const Task *task, const double *x, const ModeOptions *modes, ArrayTask share,
                     Error *error) {
    HessianOptions plan = modes_plan(task, modes->analytic);
    return hessian_array_task(task->level->potential, x, modes->active, &plan, share, error);
}

bool run_freq(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    g_auto(Calculation) calculation = {0};
    g_auto(FreqOptions) freq = {0};
    bool all = g_str_equal(settings_text(settings, "active_dof_mode"), "all");
    System *system = system_load(settings, false, &job->log, error);
    if (!calculation_open(&calculation, job, system, all ? FORCES_ON_ALL : FORCES_ON_MOVABLE,
                          error) ||
        !freq_settings_read(&freq, settings, system, error))
        return false;
    const double *x = system->structure->x;
    return job->dry_run ||
           (job->share.n_tasks ? do_share(&calculation.task, x, &freq.modes, job->share, error)
                               : stage_freq(&calculation.task, x, &freq, error));
}
