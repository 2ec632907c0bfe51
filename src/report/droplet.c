#include "report/droplet.h"

#include "report/preparation.h"

void report_droplet(const DropletResult *result, json_t *summary) {
    report_layers(&result->layers, summary);
    json_object_update_new(
        summary,
        json_pack("{s:i, s:i, s:i, s:s, s:i, s:s?, s:f, s:o, s:[fff], s:f}", "n_atoms",
                  result->layers.n_atoms, "n_waters", result->n_waters, "n_waters_added",
                  result->n_waters_added, "water_model", result->water_model, "n_ions_added",
                  result->n_ions_added, "ion", result->n_ions_added ? result->ion : NULL,
                  "net_charge", round(result->net_charge * 1000) / 1000 + 0.0, "qm_charge",
                  result->qm_charge.is_sure ? json_integer(result->qm_charge.charge) : json_null(),
                  "center_angstrom", result->centre.x, result->centre.y, result->centre.z,
                  "radius_angstrom", result->radius));
}
