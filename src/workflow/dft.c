/* mlmm dft */
#include "workflow/dft.h"

#include "base/file.h"
#include "base/system.h"
#include "chem/element.h"
#include "cli/job.h"
#include "io/xyz.h"
#include "math/vector.h"
#include "options/yaml_file.h"
#include "workflow/model/calculator.h"

#include <string.h>

enum { RESULT_VERSION = 1, FINEST_GRID = 9 };

/* A DFT worker that is ready. */
typedef struct {
    Launch launch;
    Worker *worker;
    json_t *facts;
} Engine;

static void engine_clear(Engine *engine) {
    worker_free(engine->worker);
    json_decref(engine->facts);
    launch_clear(&engine->launch);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Engine, engine_clear)

static bool add_method(json_t *opening, const Settings *settings, Error *error) {
    const char *text = settings_text(settings, "dft_func_basis");
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    if (g_strv_length(parts) < 2 || !g_strstrip(parts[0])[0] || !g_strstrip(parts[1])[0])
        return fail(error, ERROR_USAGE, "write it like b3lyp/def2-svp",
                    "'%.80s' is not a functional and a basis", text);
    if (settings_int(settings, "dft_grid_level") > FINEST_GRID)
        return fail(error, ERROR_USAGE, "choose one from 0 to 9", "there is no grid level %d",
                    settings_int(settings, "dft_grid_level"));
    json_object_update_new(opening,
                           json_pack("{s:o, s:o, s:i, s:f, s:i, s:s, s:b}", "functional",
                                     json_text(parts[0]), "basis", json_text(parts[1]), "max_cycle",
                                     settings_int(settings, "dft_max_cycle"), "conv_tol",
                                     settings_real(settings, "dft_conv_tol"), "grid_level",
                                     settings_int(settings, "dft_grid_level"), "engine",
                                     settings_text(settings, "dft_engine"), "lowmem",
                                     settings_bool(settings, "dft_lowmem")));
    return true;
}

static bool engine_start(Engine *engine, const System *system, const Settings *settings, Log *log,
                         Error *error) {
    Launch *launch = &engine->launch;
    if (!launch_prepare(launch, "dft", settings_text(settings, "dft_python"), log, error) ||
        !add_method(launch->opening, settings, error))
        return false;
    launch_add_model(launch, system);
    if (settings_bool(settings, "deterministic"))
        launch->worker.n_threads = 1;
    engine->worker = worker_start(&launch->worker, launch->opening, error);
    engine->facts = engine->worker ? worker_receive(engine->worker, NULL, 0, error) : NULL;
    return engine->facts != NULL;
}

bool dft_check(const System *system, const Settings *settings, Log *log, Error *error) {
    g_auto(Engine) engine = {0};
    return engine_start(&engine, system, settings, log, error);
}

static json_t *solve(const Engine *engine, const Calculator *level, const double *x, Error *error) {
    const System *system = level->system;
    const EmbeddingCharges *set = level->charges;
    size_t n_charges = set ? (size_t)set->size : 0;
    size_t n_coordinates = 3 * ((size_t)qm_region_size(system->model) + n_charges);
    g_autofree double *numbers = vector_new(n_coordinates + n_charges);
    qm_region_place(system->model, x, numbers);
    if (set) {
        g_autofree double *settled = embedding_charges_settle(system->topology, x);
        embedding_charges_place(set, system->model, settled, numbers);
        vector_assign(n_charges, numbers + n_coordinates, set->charges);
    }
    json_auto_t *request =
        json_pack("{s:s, s:i}", "op", "single_point", "n_charges", (int)n_charges);
    return worker_send(engine->worker, request, numbers, n_coordinates + n_charges, error)
               ? worker_receive(engine->worker, NULL, 0, error)
               : NULL;
}

static bool compute_mm(const Calculator *level, const double *x, EnergyTerms *terms, Error *error) {
    const System *system = level->system;
    g_autofree double *gradient = vector_new(3 * (size_t)system->structure->n_atoms);
    Point point = {x, 0, gradient};
    if (!potential_evaluate(level->potential, &point, 1, error))
        return false;
    *terms = calculator_energy_terms(level, &point);
    if (level->charges) {
        g_autoptr(Coulomb) coupling = coulomb_new(system->topology, system->model, level->charges);
        g_autofree double *settled = embedding_charges_settle(system->topology, x);
        terms->model_mm += coulomb_add(coupling, (Blend){.plain = 1}, settled, gradient);
    }
    return true;
}

static bool write_model(const QmRegion *model, const double *x, double energy, const char *out_dir,
                        Error *error) {
    g_autoptr(Structure) capped = structure_new(qm_region_size(model));
    for (int i = 0; i < capped->n_atoms; i++)
        capped->atoms[i].number = model->numbers[i];
    qm_region_place(model, x, capped->x);
    g_autofree char *path = g_build_filename(out_dir, "ml_region_with_linkH.xyz", NULL);
    AtomicFile atomic;
    if (!directory_create(out_dir, error) || !atomic_file_open(&atomic, path, error))
        return false;
    xyz_write_frame(atomic.stream, capped, capped->x, energy, NULL);
    return atomic_file_commit(&atomic, error);
}

/* One row for each atom of the model; `atom` is its number in the input, or null for a link. */
static json_t *population_table(const QmRegion *model, const json_t *columns) {
    static const char *const methods[] = {"mulliken", "lowdin", "iao"};
    json_t *rows = json_array();
    for (int i = 0; i < qm_region_size(model); i++) {
        json_t *row = json_pack("{s:o, s:s}", "atom",
                                i < model->n_real ? json_integer(model->real[i] + 1) : json_null(),
                                "element", element_symbol(model->numbers[i]));
        for (size_t k = 0; k < G_N_ELEMENTS(methods); k++) {
            json_t *value = json_array_get(json_object_get(columns, methods[k]), (size_t)i);
            json_object_set(row, methods[k], value ? value : json_null());
        }
        json_array_append_new(rows, row);
    }
    return rows;
}

static bool write_result(const Calculator *level, const json_t *summary, const char *out_dir,
                         Error *error) {
    const QmRegion *model = level->system->model;
    json_auto_t *result =
        json_pack("{s:i, s:O, s:{s:O, s:O, s:b}, s:O, s:o, s:o}", "format_version", RESULT_VERSION,
                  "level", json_object_get(summary, "level"), "energy", "hartree",
                  json_object_get(summary, "energy_hartree"), "kcal_per_mol",
                  json_object_get(summary, "energy_kcal_per_mol"), "converged", true, "mlmm_energy",
                  json_object_get(summary, "mlmm_energy"), "charges",
                  population_table(model, json_object_get(summary, "charges")), "spin_densities",
                  population_table(model, json_object_get(summary, "spin_densities")));
    g_autofree char *path = g_build_filename(out_dir, "result.yaml", NULL);
    return yaml_write(path, result, error);
}

static void describe_method(const Engine *engine, const Calculator *level, json_t *summary) {
    json_t *opening = engine->launch.opening;
    bool on_gpu = json_object_size(json_object_get(engine->facts, "gpu")) > 0;
    level_describe(level, summary);
    backend_describe_gpu(engine->facts, summary);
    json_object_update_new(summary,
                           json_pack("{s:O, s:O, s:O, s:O, s:s, s:b, s:O, s:i, s:o}",
                                     "xc_functional", json_object_get(opening, "functional"),
                                     "basis_set", json_object_get(opening, "basis"), "grid_level",
                                     json_object_get(opening, "grid_level"), "conv_tol",
                                     json_object_get(opening, "conv_tol"), "engine",
                                     on_gpu ? "gpu" : "cpu", "used_gpu", on_gpu, "mlip_package",
                                     json_object_get(engine->facts, "package"), "n_atoms",
                                     qm_region_size(level->system->model), "input_file",
                                     json_text(level->system->input_path)));
}

static void describe_energies(EnergyTerms terms, const DftEnergies *energies, const Log *log,
                              json_t *summary) {
    log_line(log, LOG_MILESTONE, "DFT(model)  %18.9f hartree\nEnergy      %18.9f hartree",
             energies->model, energies->total);
    json_object_update_new(
        summary,
        json_pack("{s:f, s:{s:f, s:f, s:f, s:f}, s:{s:s, s:s}}", "energy_kcal_per_mol",
                  energies->model * KCAL_PER_HARTREE, "mlmm_energy", "E_real_low_hartree",
                  terms.real_mm, "E_model_low_hartree", terms.model_mm, "E_total_ml_dft_mm_hartree",
                  energies->total, "E_total_ml_dft_mm_kcal_per_mol",
                  energies->total * KCAL_PER_HARTREE, "files", "result_yaml", "result.yaml",
                  "ml_region_xyz", "ml_region_with_linkH.xyz"));
}

static bool take_reply(json_t *reply, Log *log, json_t *summary, Error *error) {
    bool converged = json_is_true(json_object_get(reply, "converged"));
    const json_t *gap = json_object_get(reply, "gap");
    if (converged)
        calculator_review_gap(json_is_number(gap) ? json_number_value(gap) : INFINITY, log,
                              summary);
    json_object_del(reply, "gap");
    json_object_update(summary, reply);
    json_object_set_new(summary, "status", json_string(converged ? "converged" : "not_converged"));
    return converged || fail(error, ERROR_SCF,
                             "raise the limit on its cycles, or check the charge and multiplicity",
                             "the DFT SCF did not converge, also when retried with a level shift");
}

bool stage_dft(const System *system, const Settings *settings, const double *x, const char *out_dir,
               Log *log, DftEnergies *energies, json_t *summary, Error *error) {
    g_auto(Engine) engine = {0};
    if (!engine_start(&engine, system, settings, log, error))
        return false;
    g_autoptr(Calculator) level = calculator_new_beside(
        "pyscf", settings_text(settings, "dft_func_basis"), system, settings, log, error);
    if (!level)
        return false;
    describe_method(&engine, level, summary);
    if (settings_bool(settings, "dry_run"))
        return true;
    EnergyTerms terms;
    json_auto_t *reply =
        compute_mm(level, x, &terms, error) ? solve(&engine, level, x, error) : NULL;
    if (!reply || !take_reply(reply, log, summary, error))
        return false;
    energies->model = json_get_number(reply, "energy_hartree");
    energies->total = terms.real_mm - terms.model_mm + energies->model;
    describe_energies(terms, energies, log, summary);
    return write_model(system->model, x, energies->model, out_dir, error) &&
           write_result(level, summary, out_dir, error);
}

bool run_dft(Job *job, Error *error) {
    g_autoptr(System) system = system_load(&job->settings, false, &job->log, error);
    DftEnergies energies;
    system_catch_interrupts();
    bool ok = system && stage_dft(system, &job->settings, system->structure->x, job->out_dir,
                                  &job->log, &energies, job->summary, error);
    if (!ok && error->kind == ERROR_SCF)
        job->failed_status = "not_converged";
    return ok;
}
