/* The prior of the learned correction. It is the sum of
 *   - a Matern 5/2 kernel on all the features (Denzel and Kaestner, J. Chem. Phys. 148, 094114,
 * 2018),
 *   - a Gaussian kernel on each near pair alone, by which every geometry teaches every bond,
 *   - a linear kernel on the potentials: a constant difference of the atomic charges,
 *   - and a constant. */
#pragma once

#include "qm/correction/observation.h"

typedef enum {
    HYPER_AMPLITUDE,       /* hartree, of the Matern kernel */
    HYPER_PAIR_SCALE,      /* its length in the pairs' features */
    HYPER_POTENTIAL_SCALE, /* and in the potentials, hartree / e */
    HYPER_BOND_AMPLITUDE,  /* hartree, of a near pair's kernel */
    HYPER_BOND_SCALE,
    HYPER_CHARGE,       /* e, of the linear kernel */
    HYPER_ENERGY_NOISE, /* hartree: what the features cannot tell, and the levels' own noise */
    HYPER_ATOM_NOISE,   /* hartree / bohr */
    HYPER_FIELD_NOISE,  /* hartree / bohr */
    N_HYPERPARAMETERS
} Hyperparameter;

typedef struct {
    double values[N_HYPERPARAMETERS];
} Hyperparameters;

typedef struct {
    Hyperparameters hyper;
    FeatureCounts counts;
    GArray *near_pairs; /* of size_t */
    double *origin;     /* the features where the linear kernel vanishes */
} Prior;

/* The observations only say which pairs are near. */
Prior prior_new(Hyperparameters hyper, const GPtrArray *observations);
void prior_clear(Prior *prior);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Prior, prior_clear)

/* Writes the covariance of a's energy and slopes (rows) with b's (columns). */
void prior_covariance(const Prior *prior, const Observation *a, const Observation *b, double *block,
                      size_t stride);
/* Adds the noise to an observation's covariance with itself. */
void prior_add_noise(const Prior *prior, const Observation *a, double *block, size_t stride);

/* One training geometry's share of the posterior mean: the weights of its value and of its slopes
 * by the features. */
typedef struct {
    const double *features;
    double weight;
    const double *slope_weights;
} KernelTerm;

/* Returns that share at `features`, and adds its slopes. `scratch` is as long as they are. */
double prior_add_term(const Prior *prior, KernelTerm term, const double *features, double *slopes,
                      double *scratch);
