/* The summary of frequencies and thermochemistry. */
#pragma once

#include "base/json.h"
#include "workflow/freq.h"

/* The first `most` of a GArray of double; null for NULL. */
json_t *report_wavenumbers(const GArray *wavenumbers, guint most);

/* Also writes thermoanalysis.yaml, if the options ask. */
bool report_freq(const Task *task, const FreqOptions *options, const FreqResult *result,
                 json_t *summary, Error *error);
