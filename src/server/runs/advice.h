/* What a reply leads with: how the run came out, and what to do next. */
#pragma once

#include "base/json.h"

/* Sets `verdict` and `next_step` from the envelope's other fields. */
void advice_add(const char *tool, json_t *envelope);
