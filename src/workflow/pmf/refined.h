/* A free-energy profile at an upper level. Windows are placed twice, first at the lower level and
 * then on the corrected surface, and their frames train the correction. It is then fixed, sampled,
 * and tested on frames that it has not seen. */
#pragma once

#include "workflow/pmf/pmf.h"
#include "workflow/refine/surface.h"

enum { FEWEST_PMF_GRADIENTS = 24 };

/* Of the upper level's energy less the corrected one, in hartree. */
typedef struct {
    int n_frames;
    double excited_electrons; /* the upper level's most, in e */
    double spread;            /* the largest standard deviation within one state */
    /* What those differences would add to each free energy, to second order. */
    Estimate barrier_shift, reaction_shift;
} CorrectionTest;

/* It starts zeroed, must then stay where it is, and must outlive the result. */
typedef struct {
    Trainer *trainer;
    CorrectedSurface *surface;
    CheckpointStore checkpoints;
    Task task; /* on that surface */
    guint n_training_points;
    CorrectionTest test; /* of no frames if the profile has no barrier */
} PmfRefinement;

void pmf_refinement_clear(PmfRefinement *refinement);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmfRefinement, pmf_refinement_clear)

/* The root mean square error that such a shift stands for. */
static inline double shift_error(Estimate shift) {
    return sqrt(shift.value * shift.value + shift.variance);
}

/* As stage_pmf. The result's variances include the test's, which also adds a check. */
bool stage_refined_pmf(const Task *task, const double *x, const ReactionCoordinate *coordinate,
                       const PmfOptions *options, const RefineOptions *refine,
                       PmfRefinement *refinement, PmfResult *result, Error *error);
