/* The options in a checkpoint/run.json that an earlier release wrote. */
#pragma once

#include "base/json.h"
#include "options/option.h"

/* Rewrites the options of a record of version 1 as the same calculation has them today, so that
 * they can be compared with those of `now`, this run's record. Any other is left as it is. */
void recorded_options_upgrade(json_t *record, const Command *command, const json_t *now);
