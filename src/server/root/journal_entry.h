/* A finished call, as a line of a journal. */
#pragma once

#include "base/json.h"

/* NULL for a request that is not recorded: one that only waits, an export or a replay. */
json_t *journal_entry_new(const json_t *request, const json_t *outcome, const json_t *result);
