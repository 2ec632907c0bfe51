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
    const char *hessian_path; /* where to keep the Hessian; may be NULL */
} FreqOptions;

/* From the rows of `mlmm freq`. The caller clears it either way. */
bool freq_settings_read(FreqOptions *freq, const Settings *settings, const System *system,
                        Error *error);
void freq_settings_clear(FreqOptions *freq);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FreqOptions, freq_settings_clear)

bool stage_freq(const Task *task, const double *x, const FreqOptions *settings, Error *error);
