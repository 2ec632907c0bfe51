/* A learned difference at work, for one thread: its energy, gradient and Hessian by the positions.
 */
#pragma once

#include "qm/correction/gaussian_process.h"

typedef struct {
    const GaussianProcess *process;
    Descriptor *descriptor;
    double *slopes; /* by the features, at the last geometry */
} Correction;

/* The charges are left out if the process was trained without. */
Correction correction_new(const GaussianProcess *process, QmMolecule molecule,
                          PointCharges charges);
void correction_clear(Correction *correction);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Correction, correction_clear)

/* Returns the energy, and adds to the gradient. The arrays are as in a QmPoint. */
double correction_add(Correction *correction, const double *x, double *gradient);
/* Adds the difference of the atomic charges at that geometry. */
void correction_add_charges(const Correction *correction, double *charges);
/* Adds to every block, and raises the rank. It leaves the gradient alone. */
void correction_add_hessian(Correction *correction, QmHessian *hessian);
