/* The geometries at which two levels have been compared. Each is a file as soon as it is known, and
 * later runs with the same two models start from all that are there. */
#pragma once

#include "qm/correction/observation.h"
#include "workflow/model/model.h"

/* Why a point was asked for, so that a search can carry on from its last. */
typedef struct {
    double search; /* any number that tells that search from others; 0 for none */
    int state;     /* which of its geometries */
    int round;
} PointLabel;

typedef struct {
    PointLabel label;
    double *x;        /* of the whole system */
    double *sites;    /* the engine's atoms and charges there */
    double energy;    /* the upper level's less the lower's, hartree */
    double *gradient; /* the same, on the sites */
    double lower_energy;
    Observation *observation;
    double excited_electrons; /* the upper level's, as in QmAnalysis; 0 for one of a batch */
} TrainingPoint;

typedef struct {
    const Model *model;
    CheckpointStore store;
    Descriptor *descriptor; /* NULL while there is no point */
    GPtrArray *points;      /* of TrainingPoint */
    int n_files;
} TrainingSet;

/* Reads the points that these two models have under `directory`. The first must outlive it.
 * With a `branch`, it also reads those of that folder within, and keeps new ones there: so runs
 * that go side by side share what came before them, and do not depend on each other. */
TrainingSet *training_set_open(const Model *lower, const Model *upper, const char *directory,
                               const char *branch, Error *error);
void training_set_free(TrainingSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TrainingSet, training_set_free)

/* With a copy of x, its sites, and no difference yet. */
TrainingPoint *training_point_new(const Model *model, const double *x, PointLabel label);
void training_point_free(TrainingPoint *point);

static inline Difference training_point_difference(const TrainingPoint *point) {
    return (Difference){point->sites, point->energy, point->gradient};
}

/* Takes ownership of the point, and keeps it on disk. */
bool training_set_add(TrainingSet *set, TrainingPoint *point, Error *error);

/* These return NULL if there is none: the point at x, and the last of a search's state. */
const TrainingPoint *training_set_find(const TrainingSet *set, const double *x);
const TrainingPoint *training_set_latest(const TrainingSet *set, double search, int state);
