/* Normal modes from a Hessian over some of the atoms, the others being fixed (partial-Hessian
 * analysis, Li and Jensen 2002), with standard atomic weights. Only the rigid motions that the
 * fixed atoms allow are taken out. */
#pragma once

#include "math/matrix.h"
#include "vib/hessian.h"

/* The frequency, in 1/cm, of a mass-weighted curvature of 1 hartree / (bohr^2 u). CODATA 2018. */
#define WAVENUMBER_PER_ROOT_CURVATURE 5140.4871437

typedef struct {
    int n_atoms;
    AtomSet *set;
    size_t n_modes;
    double *wavenumbers; /* 1/cm, rising; an imaginary one is negative */
    Spectrum *spectrum;  /* or, if there is one mode and this is NULL, the next */
    double *lone_vector;
    double *root_masses; /* by place in the set */
} Vibrations;

Vibrations *vibrations_new(const Potential *potential, const double *x, const Hessian *hessian,
                           Error *error);
/* The lowest mode and every one below -cutoff (1/cm), but perhaps no other. For a transition state
 * that is several times faster. */
Vibrations *vibrations_imaginary(const Potential *potential, const double *x,
                                 const Hessian *hessian, double cutoff, Error *error);
void vibrations_free(Vibrations *vibrations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Vibrations, vibrations_free)

/* Is there no mode below -cutoff (1/cm)? Ten times faster than finding them. */
bool vibrations_are_real(const Potential *potential, const double *x, const Hessian *hessian,
                         double cutoff);

/* The number of modes below -cutoff (1/cm). */
size_t vibrations_count_imaginary(const Vibrations *vibrations, double cutoff);

/* The lowest `count` modes as Cartesian directions of unit length, [count][n_atoms][3], each with
 * its largest component positive. The caller frees them. */
double *vibrations_modes(const Vibrations *vibrations, size_t count, Error *error);
