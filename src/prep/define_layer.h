/* Writes the three layers into a structure's B-factors. */
#pragma once

#include "prep/structures.h"

typedef struct {
    StructureSource source;
    const char *output;
    const char *model;                     /* a selection, or NULL */
    const char *model_pdb, *model_indices; /* either may be NULL; the indices win */
    bool zero_based;
    double radius_freeze; /* angstrom */
    bool dry_run;
} LayerOptions;

bool stage_define_layer(const LayerOptions *options, Log *log, LayerCounts *result, Error *error);
