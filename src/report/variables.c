#include "report/variables.h"

json_t *report_variable_atoms(const CollectiveVariable *variable) {
    json_t *atoms = json_array();
    for (int i = 0; i < variable->n_atoms; i++)
        json_array_append_new(atoms, json_integer(variable->atoms[i] + 1));
    return atoms;
}

json_t *report_variable_kind(const CollectiveVariable *variable) {
    static const char *const names[] = {[VARIABLE_DISTANCES] = "distances",
                                        [VARIABLE_ANGLE] = "angle",
                                        [VARIABLE_TORSION] = "torsion"};
    bool lengths = variable->kind == VARIABLE_DISTANCES;
    json_t *entry = json_pack("{s:s, s:s}", "kind",
                              variable_is_distance(variable) ? "distance" : names[variable->kind],
                              "unit", lengths ? "angstrom" : "degree");
    if (!lengths || variable_is_distance(variable))
        return entry;
    json_t *weights = json_array();
    for (int i = 0; i < variable->n_atoms / 2; i++)
        json_array_append_new(weights, json_real(variable->weights[i]));
    json_object_set_new(entry, "weights", weights);
    return entry;
}
