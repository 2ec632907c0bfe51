/* The transition state stage: the search, and the frequencies that say what it found. */
#pragma once

#include "workflow/driver.h"
#include "workflow/modes.h"

typedef struct {
    TsSearchOptions search;
    bool dump;
    int print_every;
    bool verify;
    Flatten flatten;
    bool flatten_all; /* look for surplus modes over every movable atom */
    ModeOptions modes;
    const char *read_path, *dump_path; /* of the first Hessian and the last; may be NULL */
} TsoptOptions;

void tsopt_options_clear(TsoptOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TsoptOptions, tsopt_options_clear)

/* As papers name them, by TsMethod. */
extern const char *const ts_method_names[TS_DIMER + 1];

typedef struct {
    SearchResult search;
    SearchStatus status; /* converged only for a stationary point with one imaginary mode */
    GArray *imaginary;   /* of double, 1/cm; NULL if the modes were not computed */
    double *mode;        /* [n_atoms][3], of unit length: the lowest imaginary one, or NULL */
    GPtrArray *mode_files;
} TsoptResult;

void tsopt_result_clear(TsoptResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TsoptResult, tsopt_result_clear)

/* Searches from x, first along `mode` unless that is NULL. */
bool stage_tsopt(const Task *task, const double *x, const double *mode, const TsoptOptions *options,
                 TsoptResult *result, Error *error);
