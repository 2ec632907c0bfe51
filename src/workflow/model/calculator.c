#include "workflow/model/calculator.h"

#include "base/file.h"
#include "io/structure_file.h"

#include <string.h>

static Calculator *begin(const System *system, const bool *movable, const Settings *settings,
                         const Log *log) {
    Calculator *level = g_new0(Calculator, 1);
    level->system = system;
    level->log = (Log){.verbosity = log->verbosity, .warnings = json_incref(log->warnings)};
    level->with_openmm = strcmp(settings_text(settings, "mm_backend"), "openmm") == 0;
    level->plan = (OniomOptions){.n_atoms = system->structure->n_atoms,
                                 .numbers = system->numbers,
                                 .movable = movable,
                                 .topology = system->topology,
                                 .model = system->model,
                                 .without_cmap = !settings_bool(settings, "cmap"),
                                 .max_mm_threads = settings_int(settings, "mm_threads")};
    return level;
}

/* A reference PDB chooses the set if there is one, so that runs on several geometries can share it.
 */
static bool choose_charges(Calculator *level, const Settings *settings, Error *error) {
    const System *system = level->system;
    if (!settings_bool(settings, "embedcharge"))
        return true;
    if (!system->model || !system->topology)
        return fail(error, ERROR_USAGE, "leave it out, or give a topology and an QM region",
                    "--embedcharge needs both an QM region and a force field");
    g_autoptr(Structure) reference =
        system->reference_path ? structure_read_pdb(system->reference_path, error) : NULL;
    if (system->reference_path && !reference)
        return false;
    level->charges = embedding_charges_new(
        system->topology, system->model, (reference ? reference : system->structure)->x,
        settings_real(settings, "embedcharge_cutoff") * BOHR_PER_ANGSTROM);
    if (!level->charges->size)
        log_warning(&level->log, "no MM charge lies within --embedcharge-cutoff of the QM region");
    return true;
}

static void announce(Calculator *level) {
    const System *system = level->system;
    g_autofree char *method = !level->method          ? g_strdup("Amber")
                              : level->choice.is_file ? g_filename_display_basename(level->method)
                                                      : g_utf8_make_valid(level->method, -1);
    g_autofree char *shortened = g_utf8_substring(method, 0, MIN(g_utf8_strlen(method, -1), 100));
    if (system->model && system->topology)
        level->embedding = level->charges ? "electrostatic" : "mechanical";
    g_snprintf(level->name, sizeof level->name,
               !level->embedding ? "%s"
               : level->charges  ? "ONIOM-EE(%s:Amber)"
                                 : "ONIOM(%s:Amber)",
               shortened);
    if (level->charges)
        log_line(&level->log, LOG_MILESTONE, "Level: %s, electrostatic embedding in %d charges",
                 level->name, level->charges->size);
    else
        log_line(&level->log, LOG_MILESTONE, "Level: %s%s", level->name,
                 level->embedding ? ", mechanical embedding" : "");
    log_line(&level->log, LOG_DETAIL, "MM kernel: %s", kernels_available()->name);
}

static bool start_openmm(Calculator *level, const Settings *settings, Error *error) {
    const System *system = level->system;
    g_auto(Launch) launch = {0};
    if (!system->topology)
        return fail(error, ERROR_USAGE, "leave it out, or give a topology with --parm",
                    "--mm-backend openmm needs a force field");
    if (!launch_prepare(&launch, "openmm", NULL, &level->log, error))
        return false;
    json_t *omitted = json_array();
    for (int i = 0; system->model && i < system->model->n_real; i++)
        json_array_append_new(omitted, json_integer(system->model->real[i]));
    json_object_update_new(launch.opening, json_pack("{s:o, s:o, s:b}", "topology",
                                                     json_text(system->topology_path), "omitted",
                                                     omitted, "cmap", !level->plan.without_cmap));
    RemoteOptions plan = {launch.worker,       launch.opening,  1,
                          level->plan.n_atoms, system->numbers, NULL};
    return settings_bool(settings, "dry_run") || (level->plan.engine = remote_new(&plan, error));
}

static bool prepare_environment(Calculator *level, const Settings *settings, Error *error) {
    if (!choose_charges(level, settings, error))
        return false;
    announce(level);
    return !level->with_openmm || start_openmm(level, settings, error);
}

static XtbOptions xtb_plan(Calculator *level, const Settings *settings) {
    const System *system = level->system;
    return (XtbOptions){.gfn1 = strcmp(level->backend, "gfn1") == 0,
                        .n_atoms = qm_region_size(system->model),
                        .numbers = system->model->numbers,
                        .charge = system->charge,
                        .multiplicity = system->multiplicity,
                        .one_thread = settings_bool(settings, "deterministic"),
                        .tally = &level->tally};
}

static bool start_worker(Calculator *level, const Settings *settings, Potential **high,
                         Error *error) {
    const QmRegion *model = level->system->model;
    g_auto(Launch) launch = {0};
    if (!high_prepare(&launch, &level->choice, level->system, settings, &level->log, error))
        return false;
    RemoteOptions plan = {launch.worker,         launch.opening, settings_int(settings, "workers"),
                          qm_region_size(model), model->numbers, &level->tally};
    return settings_bool(settings, "dry_run") || (*high = remote_new(&plan, error));
}

static bool start_high(Calculator *level, const Settings *settings, Potential **high,
                       Error *error) {
    const System *system = level->system;
    XtbOptions plan = xtb_plan(level, settings);
    if (level->charges && !xtb_check_plan(&plan, error))
        return false;
    if (level->choice.in_worker)
        return start_worker(level, settings, high, error);
    g_autofree double *x = g_new(double, 3 * (size_t)plan.n_atoms);
    qm_region_place(system->model, system->structure->x, x);
    return level->charges || (*high = xtb_new(&plan, x, error));
}

static bool embed(Calculator *level, const Settings *settings, Error *error) {
    const System *system = level->system;
    EmbeddingOptions plan = {system->topology, system->model, level->charges,
                             xtb_plan(level, settings), level->choice.in_worker};
    level->potential = embedding_new(&plan, level->potential, system->structure->x, error);
    return level->potential != NULL;
}

static void check_hessian_mode(Calculator *level, const Settings *settings) {
    const json_t *mode = json_object_get(settings->values, "hessian_calc_mode");
    if (g_strcmp0(json_string_value(mode), "Analytical") == 0 &&
        !(level->potential->traits & POTENTIAL_HAS_HESSIAN))
        log_warning(&level->log, "%s has no analytic Hessian, so finite differences give it",
                    level->name);
}

Calculator *calculator_new(const System *system, const bool *movable, const Settings *settings,
                           const Log *log, Error *error) {
    g_autoptr(Calculator) level = begin(system, movable, settings, log);
    if (system->model && !high_choose(&level->choice, settings, &level->log, error))
        return NULL;
    level->backend = level->choice.backend;
    level->method = level->choice.method;
    Potential *high = NULL;
    if (!prepare_environment(level, settings, error) ||
        (system->model && !start_high(level, settings, &high, error)))
        return NULL;
    level->high = high;
    level->oniom = level->potential = oniom_new(&level->plan, high);
    if (settings_bool(settings, "dry_run"))
        return g_steal_pointer(&level);
    if (level->charges && !embed(level, settings, error))
        return NULL;
    check_hessian_mode(level, settings);
    return g_steal_pointer(&level);
}

Calculator *calculator_new_beside(const char *backend, const char *method, const System *system,
                                  const Settings *settings, const Log *log, Error *error) {
    g_autoptr(Calculator) level = begin(system, system->movable, settings, log);
    level->backend = backend;
    level->method = level->choice.method = g_strdup(method);
    if (!prepare_environment(level, settings, error))
        return NULL;
    level->oniom = level->potential = oniom_new(&level->plan, NULL);
    return g_steal_pointer(&level);
}

void calculator_free(Calculator *level) {
    potential_free(level->potential);
    potential_free(level->plan.engine);
    embedding_charges_free(level->charges);
    json_decref(level->log.warnings);
    g_free(level->choice.method);
    g_free(level);
}
