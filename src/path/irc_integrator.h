/* The IRC integrator. It follows dx/dt = -gradient / mass for a given distance, on a surrogate
 * surface.
 *
 * Bond stretches make that equation stiff, so Euler steps are taken in the Runge-Kutta-Legendre
 * super-steps of Meyer, Balsara and Aslam 2014, in which s of them go as far as about s^2 plain
 * ones. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t n;
    double (*function)(const double *x, double *gradient, void *context);
    void *context;
    const double *inverse_masses; /* by coordinate: 1 / mass, in 1 / u */
    bool second_order;
} IntegratorOptions;

/* The estimates that one call hands to the next. Start it zeroed. */
typedef struct {
    double speed;         /* bohr per unit of time */
    double max_curvature; /* a bound on the mass-weighted curvatures, hartree / (bohr^2 u) */
} IntegratorState;

/* Moves x by `length` (bohr, not mass-weighted), or less if a minimum comes first. */
void irc_integrate(const IntegratorOptions *options, double length, IntegratorState *integrator,
                   double *x);
