/* E = MM(real) - MM(model) + High(model with link atoms), with mechanical embedding.
 *
 * MM(model) is the terms whose atoms are all QM, and those of the link atoms (link_terms.h). They
 * cancel, and near a reaction they grow to many hartree, so they are never evaluated here. The MM
 * terms that remain are the low level. */
#pragma once

#include "mm/force_field.h"
#include "qm/worker_pool.h"
#include "qmmm/link_atoms.h"
#include "qmmm/potential.h"

/* What the pointers lead to must outlive the potential and its clones. */
typedef struct {
    int n_atoms;
    const int *numbers;
    const bool *movable;
    const Topology *topology; /* NULL: the model is the whole system, and there is no MM */
    const QmRegion *region;   /* NULL: the force field alone */
    bool without_cmap;
    int max_mm_threads;
    WorkerPool *openmm;  /* if set, `evaluate` takes MM(real) - MM(model) from it */
    bool splits_coulomb; /* the groups of dynamics are the two ranges of mm/single_pairs.h */
} OniomOptions;

/* Takes ownership of `high`, a state in vacuum (or NULL, which adds nothing). */
Potential *oniom_new(const OniomOptions *options, QmState *high);

/* MM(model), to report it. */
double oniom_model_mm_energy(const OniomOptions *options, const double *x);

/* Those that a potential has from its high level. */
unsigned oniom_hessian_traits(const QmState *high);
