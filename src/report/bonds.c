#include "report/bonds.h"

#include "workflow/bond_changes.h"

json_t *report_bond_changes(const GArray *changes, const int *numbers, int base) {
    json_t *lists[] = {json_array(), json_array()};
    for (guint i = 0; i < changes->len; i++) {
        const BondChange *change = &g_array_index(changes, BondChange, i);
        g_autofree char *label = bond_label(change, numbers, base);
        json_array_append_new(lists[change->formed], json_string(label));
    }
    return json_pack("{s:o, s:o}", "formed", lists[true], "broken", lists[false]);
}
