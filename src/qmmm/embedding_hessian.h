/* From the Hessian of an embedded engine, by link atoms and point charges, to that by real atoms.
 */
#pragma once

#include "qm/engine.h"
#include "qmmm/embedding_charges.h"

typedef struct {
    const Topology *topology;
    const QmRegion *region;
    const EmbeddingCharges *charges;
    QmState *state;
    QmHessianControl control;
} EmbeddedModel;

/* Positions must be settled. */
bool embedded_model_add_hessian(const EmbeddedModel *model, const double *x,
                                const HessianView *hessian, Error *error);
