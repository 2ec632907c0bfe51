/* The features that a learned correction depends on. None changes under a rigid motion.
 *
 * Each pair of atoms has one, which is 1 at the length of a bond and decays with the distance.
 * Among point charges each atom has two more: their potential there, less its mean over the atoms,
 * and a short-ranged part of that potential. An energy's slope by the first is an atomic charge,
 * and by the second a change in how that charge is damped. */
#pragma once

#include "qm/correction/potentials_ops.h"
#include "qm/engine.h"

/* The features are those of the pairs (i, j < i), and then the potentials. */
typedef struct {
    int n_atoms, n_charges;
    size_t n_pairs, n_potentials, size;
} FeatureCounts;

/* It serves one thread. */
typedef struct {
    FeatureCounts counts;
    double *radii;
    ChargeLanes charges;
    /* Of the last geometry. */
    double *atoms;       /* [n_atoms][3] */
    double *features;    /* [size] */
    double *pair_slopes; /* [n_pairs][3]: by the position of i */
} Descriptor;

Descriptor *descriptor_new(QmMolecule molecule, PointCharges charges);
void descriptor_free(Descriptor *descriptor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Descriptor, descriptor_free)

/* The length of a geometry, [n_atoms + n_charges][3]. */
static inline size_t descriptor_dimension(const Descriptor *descriptor) {
    return 3 * (size_t)(descriptor->counts.n_atoms + descriptor->counts.n_charges);
}

void descriptor_place(Descriptor *descriptor, const double *x);
/* These add the gradient of a function that has those slopes: by the features, or by the potentials
 * alone. */
void descriptor_add_gradient(Descriptor *descriptor, const double *slopes, double *gradient);
void descriptor_add_field_gradient(Descriptor *descriptor, const double *slopes, double *gradient);
/* The gradient of one potential. The caller frees it. */
double *descriptor_potential_gradient(Descriptor *descriptor, size_t index);

/* The part of the pairs, from any geometry's `pair_slopes`. */
void pairs_add_gradient(int n_atoms, const double *pair_slopes, const double *slopes,
                        double *gradient);
