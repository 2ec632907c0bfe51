/* One step of a minimisation: the lowest point of a surrogate surface, which is the potential's low
 * level, exact, plus a quadratic model of the rest.
 *
 * All movable atoms relax together on it. That is the microiteration scheme of Vreven et al. 2003,
 * with the environment's response folded into the core's step (Vreven et al. 2006); and since the
 * model has only the high level to learn, a rearrangement of the environment does not spoil it. */
#pragma once

#include "opt/minimum_state.h"

/* A modelled atom meets a soft wall at this fraction of the trust radius. */
#define STEP_WALL_AT 0.8

typedef struct {
    Potential *potential;
    /* If true, the potential must have had its low level evaluated exactly at the model's centre,
     * with the result `low_level_energy`. If false, the model stands for the whole energy. */
    bool use_low_level;
    double low_level_energy;
    QuadraticOptions model;
    const bool *moving; /* by atom; NULL: every movable one */
    /* A further energy to minimise, which adds its gradient and is not in the prediction. May be
     * NULL. */
    double (*bias)(const double *x, double *gradient, void *context);
    void *bias_context;
    bool remove_rigid_motions; /* those that the frozen atoms allow */
    bool rational;             /* minimise the rational function of Banerjee et al. 1985 instead */
    double trust;              /* bohr: the farthest that a modelled atom may move */
    double force_limit;        /* hartree / bohr: how well to relax */
    int max_micro_steps;
    bool (*cancelled)(void); /* may be NULL */
    const Minimum *search;   /* whose springs act, as in overshoot.h; may be NULL */
} MicroiterationOptions;

typedef struct {
    double energy_change; /* that the surrogate predicts */
    double step_length;   /* bohr: the farthest that a modelled atom moves */
    int n_micro_steps;
} StepPrediction;

/* Writes the geometry after the step to `next`, [n_atoms][3]. */
StepPrediction microiterate(const MicroiterationOptions *options, double *next);

/* The options for a search's next step. `forces` is the gradient that has to vanish. */
MicroiterationOptions microiteration_options(LocalModel *local, const Minimum *state,
                                             const MinimumOptions *options, const double *forces);
/* Proposes that step as state->next. */
void microiteration_step(const MicroiterationOptions *options, Minimum *state);

/* Relaxes the movable atoms outside the core on the low level. `search` is as in the options.
 * Returns the steps taken. */
int microiterate_environment(Potential *potential, double *x, double force_limit,
                             const Minimum *search, const MinimumOptions *options);
