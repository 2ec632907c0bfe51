/* How the electrostatic potential at each MM atom changes between two states of a reaction. A
 * charge times that change is what it adds to their difference, to first order. */
#pragma once

#include "workflow/pipeline/result.h"

/* One state. It starts zeroed. */
typedef struct {
    double *x;       /* with the extra points in their places */
    double *sites;   /* as model_sites gives them */
    double *charges; /* e: the QM region's, with its link atoms; NULL with mechanical embedding */
    bool is_damped;  /* their interaction with the MM charges, as in xTB */
    double energy;   /* hartree: the high level's, less the force field's part of the embedding */
} ChargedState;

/* It costs one energy of the high level, if that is embedded. */
bool charged_state_set(ChargedState *state, const Task *task, const double *x, Error *error);
void charged_state_clear(ChargedState *state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChargedState, charged_state_clear)

/* By atom, in hartree / e. */
typedef struct {
    double *force_field; /* from all of the topology's charges, without excluded pairs */
    double *region;      /* from the QM region alone, as the model has it */
    double *polarised;   /* what the embedding adds to the first */
} PotentialChange;

PotentialChange potential_change_new(const Model *model, const ChargedState *from,
                                     const ChargedState *to);
/* From the reactant to the transition state of the three `states`. */
bool potential_change_over_barrier(PotentialChange *change, const Task *task, const Frames *states,
                                   Error *error);
void potential_change_clear(PotentialChange *change);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PotentialChange, potential_change_clear)
