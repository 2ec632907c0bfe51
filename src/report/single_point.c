#include "report/single_point.h"

#include "chem/element.h"
#include "report/model.h"
#include "report/yaml_file.h"

enum { DFT_RESULT_VERSION = 2 };

#define LEAST_BOND_ORDER 0.1

static json_t *population_columns(const QmRegion *region, double *const *columns) {
    json_t *table = json_object();
    for (int kind = 0; kind < N_POPULATIONS; kind++) {
        json_t *column = columns[kind] ? json_array() : json_null();
        for (int i = 0; columns[kind] && i < qm_region_size(region); i++)
            json_array_append_new(column, json_real(columns[kind][i]));
        json_object_set_new(table, population_names[kind], column);
    }
    return table;
}

/* Between the real atoms, by their numbers in the input. */
static json_t *describe_bond_orders(const QmRegion *region, const double *orders) {
    json_t *bonds = json_array();
    for (int a = 0; a < region->n_real; a++)
        for (int b = a + 1; b < region->n_real; b++) {
            double order = orders[a * qm_region_size(region) + b];
            if (order >= LEAST_BOND_ORDER)
                json_array_append_new(bonds,
                                      json_pack("{s:[ii], s:f}", "atoms", region->real[a] + 1,
                                                region->real[b] + 1, "order", order));
        }
    return bonds;
}

static void add_wavefunction(const QmRegion *region, const QmAnalysis *analysis, json_t *summary) {
    json_object_update_new(
        summary,
        json_pack("{s:o, s:o, s:o}", "charges", population_columns(region, analysis->charges),
                  "spin_densities", population_columns(region, analysis->spin_densities),
                  "bond_orders", describe_bond_orders(region, analysis->bond_orders)));
}

void report_single_point(const Task *task, const SinglePointResult *result, json_t *summary) {
    const EnergyTerms *energy = &result->energy;
    g_autofree char *forces = task_path(task, "forces.npy");
    g_autofree char *hessian = result->n_hessian_atoms ? task_path(task, "hessian.npy") : NULL;
    json_object_update_new(
        summary, json_pack("{s:s, s:o, s:f, s:{s:f, s:f, s:f}, s:o, s:o}", "status", "ok",
                           "real_parm7", json_text(task_system(task)->options.topology),
                           "energy_au", energy->total, "energy_terms", "real_mm", energy->real_mm,
                           "model_mm", energy->model_mm, "model_high", energy->model_high,
                           "forces_path", json_text(forces), "hessian_path", json_text(hessian)));
    if (hessian)
        json_object_set_new(summary, "n_hessian_atoms", json_integer(result->n_hessian_atoms));
    if (result->analysis.bond_orders && task->calculator->model->options.level.kind == LEVEL_XTB)
        add_wavefunction(task_system(task)->region, &result->analysis, summary);
}

void report_dft_method(const Task *task, json_t *summary) {
    const PyscfOptions *dft = &task->calculator->model->options.level.dft;
    bool on_gpu = qm_engine_runtime(task->calculator->engine).gpu_name[0];
    json_object_update_new(summary,
                           json_pack("{s:o, s:o, s:i, s:f, s:s, s:b, s:i}", "xc_functional",
                                     json_text(dft->functional), "basis_set", json_text(dft->basis),
                                     "grid_level", dft->grid_level, "conv_tol", dft->tolerance,
                                     "engine", on_gpu ? "gpu" : "cpu", "used_gpu", on_gpu,
                                     "n_atoms", qm_region_size(task_system(task)->region)));
}

/* One row for each atom of the region; `atom` is its number in the input, or null for a link. */
static json_t *population_rows(const QmRegion *region, double *const *columns) {
    json_t *rows = json_array();
    for (int i = 0; i < qm_region_size(region); i++) {
        json_t *row =
            json_pack("{s:o, s:s}", "atom",
                      i < region->n_real ? json_integer(region->real[i] + 1) : json_null(),
                      "element", element_symbol(region->numbers[i]));
        for (int kind = 0; kind < N_POPULATIONS; kind++)
            json_object_set_new(row, population_names[kind],
                                json_finite(columns[kind] ? columns[kind][i] : NAN));
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *describe_terms(const EnergyTerms *energy) {
    return json_pack("{s:f, s:f, s:f, s:f}", "E_real_low_hartree", energy->real_mm,
                     "E_model_low_hartree", energy->model_mm, "E_total_ml_dft_mm_hartree",
                     energy->total, "E_total_ml_dft_mm_kcal_per_mol",
                     energy->total * KCAL_PER_HARTREE);
}

static bool write_result(const Task *task, const DftResult *result, Error *error) {
    const QmRegion *region = task_system(task)->region;
    double energy = result->energy.total;
    json_auto_t *content = json_pack(
        "{s:i, s:o, s:{s:f, s:f, s:f, s:b}, s:o, s:o, s:o}", "format_version", DFT_RESULT_VERSION,
        "level", json_text(task->calculator->model->name), "energy", "hartree", energy,
        "kcal_per_mol", energy * KCAL_PER_HARTREE, "model_hartree", result->energy.model_high,
        "converged", true, "mlmm_energy", describe_terms(&result->energy), "charges",
        population_rows(region, result->analysis.charges), "spin_densities",
        population_rows(region, result->analysis.spin_densities));
    g_autofree char *path = task_path(task, "result.yaml");
    task_list_file(task, "result.yaml");
    return yaml_write(path, content, error);
}

bool report_dft(const Task *task, const DftResult *result, json_t *summary, Error *error) {
    const QmRegion *region = task_system(task)->region;
    const QmAnalysis *analysis = &result->analysis;
    double energy = result->energy.total;
    json_object_update_new(
        summary,
        json_pack("{s:s, s:b, s:b, s:f, s:f, s:o, s:o, s:o, s:f, s:i, s:o}", "status", "converged",
                  "converged", true, "used_lowmem", analysis->used_low_memory, "energy_hartree",
                  energy, "energy_kcal_per_mol", energy * KCAL_PER_HARTREE, "mlmm_energy",
                  describe_terms(&result->energy), "charges",
                  population_columns(region, analysis->charges), "spin_densities",
                  population_columns(region, analysis->spin_densities), "spin_squared",
                  analysis->spin_squared, "n_basis_functions", analysis->n_basis_functions,
                  "ecp_elements", json_text_list(analysis->ecp_elements)));
    json_object_set_new(summary, "model_energy_hartree", json_real(result->energy.model_high));
    json_object_set_new(report_files(summary), "ml_region_xyz",
                        json_string("ml_region_with_linkH.xyz"));
    return write_result(task, result, error);
}
