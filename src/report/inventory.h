/* The summary of `inspect`, and the same as text. */
#pragma once

#include "base/json.h"
#include "prep/inventory.h"
#include "qmmm/collective_variable.h"

/* The chains, ligands and metals. */
void report_inventory(const Inventory *inventory, json_t *summary, GString *text);
/* `contacts` is a GArray of Edge. */
void report_contacts(const Structure *structure, const GArray *contacts, json_t *summary,
                     GString *text);
json_t *report_measurement(const Structure *structure, const CollectiveVariable *variable,
                           GString *text);
