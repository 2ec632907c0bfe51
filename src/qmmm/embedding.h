/* Electrostatic embedding:
 *
 *   E = MM(real) - MM(model) - Coulomb(QM atoms, charges) + High(model among the charges)
 *
 * The force field's Coulomb terms with the embedding charges are taken out, so that they count
 * once; MM atoms beyond those keep theirs.
 *
 * The low level has the QM atoms' charges fixed as they are at the start, plus the gradient that
 * this missed on the environment at the last geometry evaluated (Vreven et al. 2003). */
#pragma once

#include "qmmm/coulomb.h"
#include "qmmm/oniom.h"

/* Takes ownership of `high`, a state among those charges, also on failure. The charges must outlive
 * the potential. Spends a gradient at x. */
Potential *embedding_new(const OniomOptions *options, const EmbeddingCharges *charges,
                         QmState *high, const double *x, Error *error);

/* The force field's Coulomb energy that is taken out, to report it. */
double embedding_coulomb_energy(const OniomOptions *options, const EmbeddingCharges *charges,
                                const double *x);
