/* Carries a minimum or a transition state to the upper level. Each step takes one gradient there,
 * and searches on the corrected surface for as far as that is sure of itself (Raggi et al., J.
 * Chem. Theory Comput. 16, 3989, 2020). */
#pragma once

#include "ts/search.h"
#include "workflow/refine/surface.h"

typedef struct {
    const char *name;
    PointLabel label;
    const MinimumOptions *options;     /* whose preset's limits on the forces are to be met */
    const TsSearchOptions *ts_options; /* for a transition state, with that as its `base` */

    /* The best estimate. Once it has converged it is the anchor's geometry, and the energy is the
     * upper level's own. */
    double *x, *mode;           /* [n_atoms][3]; the second only for a transition state */
    double energy, uncertainty; /* hartree */
    bool converged;
    const TrainingPoint *anchor; /* the last that was asked for; NULL at the start */
    Measures forces;             /* the upper level's there */
} RefinedPoint;

void refined_point_clear(RefinedPoint *point);
/* Starts again from a copy of x, and of the mode unless that is NULL. */
void refined_point_move(RefinedPoint *point, size_t dimension, const double *x, const double *mode,
                        double energy);
bool refined_point_step(RefinedPoint *point, Trainer *trainer, Error *error);
