#include "opt/convergence.h"

#include <math.h>
#include <string.h>

const Preset *preset_by_name(const char *name) {
    static const Preset presets[] = {
        {"gau_loose", {2.5e-3, 1.7e-3, 1.0e-2, 6.7e-3}, INFINITY},
        {"gau", {4.5e-4, 3.0e-4, 1.8e-3, 1.2e-3}, INFINITY},
        {"gau_tight", {1.5e-5, 1.0e-5, 6.0e-5, 4.0e-5}, INFINITY},
        {"gau_vtight", {2.0e-6, 1.0e-6, 6.0e-6, 4.0e-6}, INFINITY},
        {"baker", {3.0e-4, 2.0e-4, 3.0e-4, 2.0e-4}, 1e-6},
        {"never", {0, 0, 0, 0}, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(presets); i++)
        if (strcmp(presets[i].name, name) == 0)
            return &presets[i];
    g_assert_not_reached();
}

Preset preset_stricter(const Preset *a, const Preset *b) {
    return (Preset){a->name,
                    {fmin(a->limits.max_force, b->limits.max_force),
                     fmin(a->limits.rms_force, b->limits.rms_force),
                     fmin(a->limits.max_step, b->limits.max_step),
                     fmin(a->limits.rms_step, b->limits.rms_step)},
                    fmin(a->energy_change, b->energy_change)};
}

static void measure(const Potential *potential, const double *values, double *max, double *rms) {
    double squares[2] = {0, 0};
    double counts[2] = {0, 0};
    *max = 0;
    for (size_t i = 0; i < 3 * (size_t)potential->n_atoms; i++) {
        if (!potential->movable[i / 3])
            continue;
        *max = fmax(*max, fabs(values[i]));
        squares[potential->core[i / 3]] += values[i] * values[i];
        counts[potential->core[i / 3]]++;
    }
    /* A NaN must not pass for zero, as it would through fmax. */
    double mean[2] = {squares[0] / fmax(counts[0], 1), squares[1] / fmax(counts[1], 1)};
    *rms = isnan(mean[0] + mean[1]) ? NAN : sqrt(fmax(mean[0], mean[1]));
}

Measures measures_of(const Potential *potential, const double *gradient, const double *step) {
    Measures measures;
    measure(potential, gradient, &measures.max_force, &measures.rms_force);
    measure(potential, step, &measures.max_step, &measures.rms_step);
    return measures;
}

bool preset_is_met(const Preset *preset, Measures measures, double energy_change) {
    const Measures *limits = &preset->limits;
    return measures.max_force <= limits->max_force && measures.rms_force <= limits->rms_force &&
           measures.max_step <= limits->max_step && measures.rms_step <= limits->rms_step &&
           (isinf(preset->energy_change) || fabs(energy_change) < preset->energy_change);
}
