/* Bond changes in summaries. */
#pragma once

#include "base/json.h"

/* {"formed": ["C12-O45"], "broken": []} for a GArray of BondChange, with `base` the number of the
 * first atom. */
json_t *report_bond_changes(const GArray *changes, const int *numbers, int base);
