/* The transition state stage: the search, and the frequencies that say what it found. */
#pragma once

#include "ts/search.h"
#include "workflow/modes.h"

typedef struct {
    TsSearchOptions search;
    bool dump;
    int print_every;
    bool verify;
    Flatten flatten;
    bool flatten_all; /* look for surplus modes over every movable atom */
    ModeOptions modes;
} TsoptOptions;

/* From the rows of `mlmm tsopt`. The caller clears it either way. */
bool tsopt_settings_read(TsoptOptions *tsopt, const Settings *settings, const System *system,
                         Error *error);
void tsopt_settings_clear(TsoptOptions *tsopt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TsoptOptions, tsopt_settings_clear)

/* Searches from x, first along `mode` unless that is NULL. Adds the last geometry to `result` and,
 * if it has an imaginary mode, a second frame: the same moved by 1 bohr along the lowest. The
 * summary's status is "converged" only for a stationary point with exactly one. */
bool stage_tsopt(const Task *task, const double *x, const double *mode,
                 const TsoptOptions *settings, Frames *result, Error *error);
