/* Electrostatic embedding on top of a mechanical ONIOM potential:
 *
 *   E = E(mechanical) - Coulomb(QM atoms, set) + xTB(model in the set) [- xTB(model)]
 *
 * The force field's Coulomb terms with the set of charges are taken out, so that they count once;
 * MM atoms beyond the set keep theirs. The last term makes xTB a correction to another high level.
 *
 * The low level has the model's charges fixed as they are at the start, plus the gradient that
 * this missed on the environment at the last geometry evaluated (Vreven et al. 2003). */
#pragma once

#include "qm/tblite.h"
#include "qmmm/coulomb.h"
#include "qmmm/oniom.h"

typedef struct {
    const Topology *topology;
    const QmRegion *model;
    const EmbeddingCharges *set; /* these three must outlive the potential */
    XtbOptions xtb;
    bool as_correction; /* `mechanical` has a high level of its own */
} EmbeddingOptions;

/* Takes ownership of `mechanical`, from oniom_new, also on failure. Spends an SCF at x. */
Potential *embedding_new(const EmbeddingOptions *options, Potential *mechanical, const double *x,
                         Error *error);

/* Of the last geometry that was evaluated alone, in hartree. */
typedef struct {
    double xtb;     /* in the charges, less that in vacuum if it is a correction */
    double coulomb; /* the force field's, which was taken out */
    double gap;
} EmbeddingReport;
EmbeddingReport embedding_report(const Potential *potential);
