/* Two classical (Coulomb) versions of the electrostatics between the model and a set of charges.
 * The plain one is what the force field holds, and embedding takes out. The damped one stands in
 * for the embedded SCF, with given charges on the core atoms.
 *
 * Positions must be settled (embedding_charges.h), and gradients on extra points are left there. */
#pragma once

#include "qmmm/embedding_charges.h"

/* An element's in GFN2, in hartree; a rough value stands for all but H, C, N and O. Two charges
 * interact as if 2 / (the sum of theirs) apart at right angles to their distance. */
double coulomb_hardness(int number);

typedef struct Coulomb Coulomb;

/* With those of the set that are in `taken`, a mask by atom; or with all, if that is NULL. The
 * other arguments must outlive it. It does not change, so threads can share it. */
Coulomb *coulomb_new(const Topology *topology, const QmRegion *region, const EmbeddingCharges *set,
                     const bool *taken);
/* Before it is shared: all but takes away the damping, for an engine that has none. */
void coulomb_harden(Coulomb *coulomb);
void coulomb_free(Coulomb *coulomb);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Coulomb, coulomb_free)

/* A new array of charges for the core, from those of the whole system's atoms. */
double *coulomb_gather_charges(const Coulomb *coulomb, const double *by_atom);
/* The same from those of the model's atoms. */
double *coulomb_core_charges(const Coulomb *coulomb, const double *x, const double *charges);

typedef struct {
    double plain, damped;       /* weights */
    const double *core_charges; /* may be NULL if `damped` is 0 */
} Blend;

/* Returns the energy, and adds the gradient. */
double coulomb_add(const Coulomb *coulomb, Blend blend, const double *x, double *gradient);
void coulomb_add_hessian(const Coulomb *coulomb, Blend blend, const double *x,
                         const HessianView *hessian);
