/* What one geometry tells of the difference between two levels: its value, and some slopes. Each
 * slope is a known combination of those by the features.
 *
 * The first are the gradient on the atoms. The gradient on thousands of point charges enters by its
 * parts along the few collective displacements that change the potentials at the atoms. */
#pragma once

#include "qm/correction/descriptor.h"

/* The upper level less the lower one. The arrays are as in a QmPoint. */
typedef struct {
    const double *x;
    double energy;
    const double *gradient;
} Difference;

typedef struct {
    FeatureCounts counts;
    double *features, *pair_slopes; /* as in the descriptor */
    double energy;
    size_t n_slopes;
    double *slopes;
    double *field_rows; /* [n_slopes][n_potentials]: each slope's share of theirs */
    size_t n_rigid;
    double *rigid; /* [n_rigid][3 n_atoms]: the atoms' translations and rotations */
} Observation;

/* Without a gradient it has no slopes. */
Observation *observation_new(Descriptor *descriptor, Difference difference, Error *error);
void observation_free(Observation *observation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Observation, observation_free)

/* From slopes by the features to the observation's own, and the transpose of that. */
void observation_project(const Observation *observation, const double *by_feature, double *slopes);
void observation_lift(const Observation *observation, const double *slopes, double *by_feature);

/* The square of the distance between their features. */
double observation_distance(const Observation *a, const Observation *b);
