/* Two classical versions of the electrostatics between the model and a set of charges. The plain
 * one is what the force field holds, and embedding takes out. The damped one stands in for the
 * embedded SCF, with given charges on the core atoms.
 *
 * Positions must be settled (charge_set.h), and gradients on extra points are left there. */
#pragma once

#include "qmmm/embedding_charges.h"

typedef struct Coupling Coupling;

/* The arguments must outlive it. It does not change, so threads can share it. */
Coupling *coupling_new(const Topology *topology, const ModelSystem *model, const ChargeSet *set);
void coupling_free(Coupling *coupling);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Coupling, coupling_free)

/* A new array of charges for the core, from those of the model's atoms. */
double *coupling_core_charges(const Coupling *coupling, const double *x, const double *charges);

typedef struct {
    double plain, damped;       /* weights */
    const double *core_charges; /* may be NULL if `damped` is 0 */
} Blend;

/* Returns the energy, and adds the gradient. */
double coupling_add(const Coupling *coupling, Blend blend, const double *x, double *gradient);
void coupling_add_hessian(const Coupling *coupling, Blend blend, const double *x,
                          const HessianView *hessian);
