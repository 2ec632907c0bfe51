/* Second derivatives of a potential: analytic for its low level, and for its high level analytic or
 * by differences of the gradient. For those only core atoms are displaced, and link atoms follow
 * them. With electrostatic embedding the other atoms are also coupled through the core's
 * polarisation (polarisation.h). */
#pragma once

#include "base/checkpoint.h"
#include "chem/atom_set.h"
#include "qmmm/potential.h"

#include <stdatomic.h>

enum { HESSIAN_MAX_ATOMS = 8000 }; /* 4.6 GB */

typedef struct {
    AtomSet *set;
    double *values; /* [dimension][dimension], hartree / bohr^2 */
} Hessian;

typedef enum {
    /* Analytic if the potential prefers that, unless differences have been begun. */
    HESSIAN_BY_DEFAULT,
    HESSIAN_BY_DIFFERENCES,
    HESSIAN_ANALYTIC, /* if the potential can give it */
} HessianMethod;

typedef struct {
    bool one_sided; /* half the gradients, and frequencies good to a few wavenumbers */
    HessianMethod method;
    const CheckpointStore *checkpoints; /* keeps the high level, whole or begun; may be NULL */
    atomic_int *n_gradients;            /* counts those spent; may be NULL */
    bool (*cancelled)(void);            /* may be NULL */
    void (*progress)(int done, int all, void *context); /* in gradients; may be NULL */
    void *context;
} HessianOptions;

/* Zeroed, over the atoms that are in both masks. */
Hessian *hessian_new(int n_atoms, const bool *first, const bool *second);
void hessian_free(Hessian *hessian);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hessian, hessian_free)

/* Adds `factor` times the entries of `part` whose atoms are in both. */
void hessian_add(Hessian *hessian, double factor, const Hessian *part);

/* Each is over the movable atoms of `wanted`; the first only over those of the core. */
Hessian *hessian_high_level(Potential *potential, const double *x, const bool *wanted,
                            const HessianOptions *options, Error *error);
Hessian *hessian_low_level(Potential *potential, const double *x, const bool *wanted);
Hessian *hessian_whole(Potential *potential, const double *x, const bool *wanted,
                       const HessianOptions *options, Error *error);

/* The core's block of a whole Hessian at x, less the low level, which must be that of x. */
Hessian *hessian_extract_high_level(Potential *potential, const double *x, const Hessian *whole);

/* Computes a task's share of the central differences of hessian_high_level, and leaves it among the
 * checkpoints, where that function takes it up. The options must not be one-sided. */
bool hessian_array_task(Potential *potential, const double *x, const bool *wanted,
                        const HessianOptions *options, ArrayTask share, Error *error);

/* Refuses a Hessian over more than HESSIAN_MAX_ATOMS. */
bool hessian_check_size(int n_atoms, const bool *wanted, Error *error);

/* Bofill 1994, for a step s over which the gradient changed by y. */
void hessian_update(Hessian *hessian, const double *s, const double *y);
