/* Gradient-enhanced Gaussian process regression of the difference between two levels (Rasmussen and
 * Williams 2006, chapters 2, 5 and 9.4). A process never changes, so threads share it. */
#pragma once

#include "qm/correction/covariance.h"

typedef struct GaussianProcess GaussianProcess;

/* There must be an observation, and all must outlive it. Its time grows with the cube of their
 * values, as gaussian_process_rows counts them, and its memory with the square. */
GaussianProcess *gaussian_process_new(Hyperparameters hyper, const GPtrArray *observations,
                                      Error *error);
void gaussian_process_free(GaussianProcess *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GaussianProcess, gaussian_process_free)

static inline size_t gaussian_process_rows(const Observation *observation) {
    return 1 + observation->n_slopes;
}

FeatureCounts gaussian_process_counts(const GaussianProcess *process);
/* The posterior mean, in hartree. It fills in its slopes by the features. */
double gaussian_process_predict(const GaussianProcess *process, const double *features,
                                double *slopes);
/* The standard deviation of that mean, in hartree. */
double gaussian_process_uncertainty(const GaussianProcess *process, const double *features);
/* The logarithm of the marginal likelihood, but for a constant. */
double gaussian_process_evidence(const GaussianProcess *process);
