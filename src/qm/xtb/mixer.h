/* From one cycle's residual to the next cycle's moments. */
#pragma once

#include "math/anderson.h"
#include "qm/xtb/screening.h"

typedef struct {
    const Spins *spins;
    const Functional *functional;
    size_t size; /* the moments that have an effect on the potentials */
    Anderson *anderson;
    Screening *screening; /* part of the wavefunction, with the next; may be NULL */
    int n_slow;           /* SCFs that were slow with it */
    int n_steps, n_long_steps;
    double damping; /* of long steps */
    double *last_long_step;
} Mixer;

Mixer mixer_new(const Spins *spins, const Functional *functional);
void mixer_clear(Mixer *mixer);
/* With NULL the screening is forgotten. */
void mixer_copy_screening(Mixer *to, const Mixer *from);

/* Before each SCF. */
void mixer_start(Mixer *mixer);
/* The residual is overwritten. */
void mixer_advance(Mixer *mixer, double *moments, double *residual, double kt);
/* The same with small steps and no screening, for an SCF that the model has misled. */
void mixer_advance_plainly(Mixer *mixer, double *moments, const double *residual);
