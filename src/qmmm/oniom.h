/* E = MM(real) - MM(model) + High(model with link atoms), with mechanical embedding.
 *
 * MM(model) is the terms whose atoms are all ML. They cancel, and near a reaction they grow to
 * many hartree, so they are never evaluated here. The MM terms that remain are the low level. */
#pragma once

#include "mm/force_field.h"
#include "qmmm/link_atoms.h"
#include "qmmm/potential.h"

/* What the pointers lead to must outlive the potential and its clones. */
typedef struct {
    int n_atoms;
    const int *numbers;
    const bool *movable;
    const Topology *topology; /* NULL: the model is the whole system, and there is no MM */
    const QmRegion *model;    /* NULL: the force field alone */
    bool without_cmap;
    int max_mm_threads;
    /* If set, `evaluate` takes MM(real) - MM(model) from it. Clones share it, so it must allow
     * several threads. */
    Potential *engine;
} OniomOptions;

/* Takes ownership of `high`, a potential over the model system (or NULL, which adds nothing). */
Potential *oniom_new(const OniomOptions *options, Potential *high);

/* To report them: High(model) of the last geometry, and MM(model). */
double oniom_last_high_energy(const Potential *potential);
double oniom_model_mm_energy(const OniomOptions *options, const double *x);
