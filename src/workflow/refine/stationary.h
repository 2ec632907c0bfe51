/* Carries a minimum or a transition state to the upper level. Each step takes one gradient there,
 * and searches on the corrected surface for as far as that is sure of itself (Raggi et al., J.
 * Chem. Theory Comput. 16, 3989, 2020). */
#pragma once

#include "ts/search.h"
#include "workflow/refine/surface.h"

typedef struct {
    const char *name;
    PointLabel label;
    const Measures *limits; /* whose forces the upper level's must meet */
    const MinimumOptions *options;
    const TsSearchOptions *ts_options; /* for a transition state, with that as its `base` */

    /* The best estimate. Once it has converged it is the anchor's geometry, and the energy is the
     * upper level's own. */
    double *x, *mode;           /* [n_atoms][3]; the second only for a transition state */
    double energy, uncertainty; /* hartree */
    bool converged;
    const TrainingPoint *anchor; /* the last that was asked for; NULL at the start */
    Measures forces;             /* the upper level's there */
} RefinedPoint;

/* For searches on a corrected surface. Their forces leave room for the correction's error. Their
 * steps are not limited, for the microiterations do not know the correction's curvature, and may
 * rock a loose water for ever at no change of the energy. */
Preset preset_for_corrected(const Preset *preset);

void refined_point_clear(RefinedPoint *point);
/* Starts again from a copy of x, and of the mode unless that is NULL. */
void refined_point_move(RefinedPoint *point, size_t dimension, const double *x, const double *mode,
                        double energy);
bool refined_point_step(RefinedPoint *point, Trainer *trainer, Error *error);
