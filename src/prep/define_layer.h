/* Writes the three layers into a structure's B-factors. */
#pragma once

#include "base/error.h"
#include "base/log.h"

typedef struct {
    const char *input, *output;
    const char *model_pdb, *model_indices; /* either may be NULL; the indices win */
    bool zero_based;
    double radius_freeze; /* angstrom */
    bool dry_run;
} LayerOptions;

/* Adds `layers`, the counts of atoms, and `output_pdb` to `summary`. */
bool stage_define_layer(const LayerOptions *plan, Log *log, json_t *summary, Error *error);
