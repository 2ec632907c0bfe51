#include "report/frequencies.h"

#include "report/model.h"
#include "report/yaml_file.h"

json_t *report_wavenumbers(const GArray *wavenumbers, guint most) {
    json_t *list = wavenumbers ? json_array() : json_null();
    for (guint i = 0; wavenumbers && i < MIN(most, wavenumbers->len); i++)
        json_array_append_new(list, json_rounded(g_array_index(wavenumbers, double, i), 4));
    return list;
}

static json_t *describe_thermo(const ThermoOptions *conditions, const FreqResult *result) {
    Thermo t = result->thermo;
    double energy = result->energy;
    return json_pack(
        "{s:f, s:f, s:o?, s:i, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f}",
        "temperature_K", conditions->temperature, "pressure_atm", conditions->pressure,
        "symmetry_number", t.symmetry_number ? json_integer(t.symmetry_number) : NULL,
        "num_imag_freq", result->n_imaginary, "electronic_energy_ha", energy, "zpe_ha",
        t.zero_point, "thermal_correction_energy_ha", t.energy, "thermal_correction_enthalpy_ha",
        t.enthalpy, "thermal_correction_free_energy_ha", t.free_energy, "sum_EE_and_ZPE_ha",
        energy + t.zero_point, "sum_EE_and_thermal_energy_ha", energy + t.energy,
        "sum_EE_and_thermal_enthalpy_ha", energy + t.enthalpy, "sum_EE_and_thermal_free_energy_ha",
        energy + t.free_energy, "E_thermal_cal_per_mol", t.energy * CAL_PER_HARTREE,
        "Cv_cal_per_mol_K", t.heat_capacity * CAL_PER_HARTREE, "S_cal_per_mol_K",
        t.entropy * CAL_PER_HARTREE);
}

bool report_freq(const Task *task, const FreqOptions *options, const FreqResult *result,
                 json_t *summary, Error *error) {
    json_auto_t *thermo = describe_thermo(&options->thermo, result);
    json_object_update_new(
        summary, json_pack("{s:s, s:f, s:f, s:i, s:i, s:i, s:o, s:O, s:o}", "status", "completed",
                           "energy_hartree", result->energy, "max_force", result->max_force,
                           "n_hessian_atoms", result->n_hessian_atoms, "n_modes",
                           (int)result->wavenumbers->len, "n_imaginary", result->n_imaginary,
                           "imaginary_frequencies_cm",
                           report_wavenumbers(result->wavenumbers, (guint)result->n_imaginary),
                           "thermochemistry", thermo, "frequencies_cm",
                           report_wavenumbers(result->wavenumbers, G_MAXUINT)));
    json_object_update_new(report_files(summary),
                           json_pack("{s:s, s:o}", "frequencies_txt", "frequencies_cm-1.txt",
                                     "mode_files", json_text_array(result->mode_files)));
    if (!options->dump)
        return true;
    g_autofree char *path = task_path(task, "thermoanalysis.yaml");
    task_list_file(task, "thermoanalysis.yaml");
    return yaml_write(path, thermo, error);
}
