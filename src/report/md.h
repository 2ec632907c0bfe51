/* The results of `mlmm md`. */
#pragma once

#include "base/json.h"
#include "workflow/dynamics/md.h"

/* Writes energies.csv and energies.png too. */
bool report_md(const Task *task, const MdOptions *options, const MdResult *result, json_t *summary,
               Error *error);
