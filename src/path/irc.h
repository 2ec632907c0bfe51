/* One branch of the intrinsic reaction coordinate, a step at a time, by the Euler predictor-
 * corrector of Hratchian, Frisch and Schlegel 2010. Every movable atom follows the mass-weighted
 * gradient. Only the high level is expanded to second order; the low level stays exact. */
#pragma once

#include "base/checkpoint.h"
#include "opt/convergence.h"
#include "path/irc_integrator.h"
#include "vib/hessian.h"

typedef struct {
    double step_length; /* bohr */
    int max_steps;
    double first_fall; /* hartree: the energy that the step off the transition state aims to lose */
    double rms_gradient;    /* hartree / bohr */
    double energy_change;   /* hartree */
    bool positive_definite; /* a small gradient ends the branch only at such a Hessian */
    int hessian_every;      /* steps; 0: only update it */
    HessianOptions hessian;
} IrcOptions;

typedef enum {
    IRC_RUNNING,
    IRC_SMALL_GRADIENT,
    IRC_FLAT,
    IRC_RIDGE,  /* flat, but not positive definite */
    IRC_UPHILL, /* even a short step raises the energy */
    IRC_OUT_OF_STEPS
} IrcStatus;

/* The high level to second order. The arrays are compact over the Hessian's atoms. */
typedef struct {
    double *x, *gradient;
    double energy;
    Hessian *hessian;
} Expansion;

/* All that a branch knows between steps. Arrays are [n_atoms][3]. */
typedef struct {
    IrcStatus status;
    int n_steps;
    int n_retreats; /* steps in a row that raised the energy, and were not kept */
    double *x;      /* the last geometry evaluated and kept */
    double energy;
    Measures measures;
    double *next;         /* the geometry that the next step evaluates */
    double *corrected;    /* the point of the path that `next` was predicted from */
    Expansion high_level; /* about x */
    IntegratorState integrator;
    bool has_been_steep;
    int n_small_gradients; /* steps in a row with a small and shrinking gradient */
    int hessian_at;        /* the step at which it was last computed */
} Irc;

/* `direction` is [n_atoms][3] and of unit length, with that curvature (below 0). `high_level` is
 * the high level's Hessian at the transition state, over every movable core atom. */
Irc *irc_new(Potential *potential, const Point *ts, const Hessian *high_level,
             const double *direction, double curvature, const IrcOptions *options);
void irc_free(Irc *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Irc, irc_free)

/* Call while state->status is IRC_RUNNING. It spends one gradient, and a Hessian now and then. */
bool irc_step(Irc *state, Potential *potential, const IrcOptions *options, Error *error);

/* To restore a state, start from a new one for the same transition state. */
void irc_archive(Archive *archive, const Potential *potential, Irc *state);
