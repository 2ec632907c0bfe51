/* Collective variables in summaries. */
#pragma once

#include "base/json.h"
#include "qmmm/collective_variable.h"

/* Its atoms, counted from 1. */
json_t *report_variable_atoms(const CollectiveVariable *variable);
/* Its `kind` and `unit`, and the `weights` of a combination of distances. */
json_t *report_variable_kind(const CollectiveVariable *variable);
