/* The frequency stage: normal modes and thermochemistry at one geometry. */
#pragma once

#include "vib/thermo.h"
#include "workflow/modes.h"

typedef struct {
    ModeOptions modes;
    ThermoOptions thermo;
    Animation animation;
    int max_write;
    bool sort_by_size;
    bool dump;
    const char *read_path, *dump_path; /* of the Hessian; may be NULL */
} FreqOptions;

void freq_options_clear(FreqOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FreqOptions, freq_options_clear)

typedef struct {
    double energy;    /* hartree */
    double max_force; /* hartree / bohr, on the Hessian's atoms */
    int n_hessian_atoms;
    GArray *wavenumbers; /* of double, 1/cm, rising; an imaginary one is negative */
    int n_imaginary;
    Thermo thermo;
    GPtrArray *mode_files;
} FreqResult;

void freq_result_clear(FreqResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FreqResult, freq_result_clear)

bool stage_freq(const Task *task, const double *x, const FreqOptions *options, FreqResult *result,
                Error *error);
/* A task of a job array computes its part of the Hessian, and leaves that as checkpoints. */
bool stage_freq_array_task(const Task *task, const double *x, const FreqOptions *options,
                           ArrayTask share, Error *error);
