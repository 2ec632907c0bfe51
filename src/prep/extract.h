/* Cuts an active site out of one or more structures with the same atoms. */
#pragma once

#include "base/log.h"
#include "options/settings.h"

typedef struct {
    const json_t *inputs;  /* paths */
    const json_t *outputs; /* one for all, as models, or one for each; NULL: write nothing */
} ExtractFiles;

/* The rules come from the rows of options_pocket, and "ligand_charge". Adds the contract's fields,
 * `total_charge` among them, to `summary`. */
bool stage_extract(const Settings *settings, ExtractFiles files, Log *log, json_t *summary,
                   Error *error);
