/* The metric of a path: distances and first guesses between two geometries, [n_atoms][3], judged on
 * the movable core atoms. If no atom is frozen, rotations and translations of the whole count for
 * nothing. */
#pragma once

#include "chem/atom_set.h"
#include "qmmm/potential.h"

typedef struct {
    const Potential *potential;
    AtomSet *core, *whole_core; /* without and with its frozen atoms */
    bool floats;                /* no atom is frozen */
} Metric;

Metric *metric_new(const Potential *potential);
void metric_free(Metric *metric);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Metric, metric_free)

/* The RMS displacement of an atom, in bohr. */
double metric_rms(const Metric *metric, const double *x, const double *other);

/* How far a reaction has gone between them, in bohr: the change of the distances between near
 * atoms, in which a bond's counts fully (after Zhu, Thompson and Martinez 2019), and the change of
 * shape. A translation or rotation of the whole core counts for little, or a substrate would
 * advance by sliding in its pocket. `away`, unless NULL, gets the compact gradient at x. */
double metric_distance(const Metric *metric, const double *x, const double *other, double *away);

/* The direction, [n_atoms][3], at x of a path that comes from `before` and goes on to `after`. The
 * caller frees it. */
double *metric_tangent(const Metric *metric, const double *before, const double *x,
                       const double *after);

/* How far the energy would rise from x to `other`, if the core's gradient stayed as it is at x. */
double metric_linear_energy_change(const Metric *metric, const double *x, const double *gradient,
                                   const double *other);

/* Writes `from` with its core `fraction` of the way to that of `to`. The distances between atoms
 * are interpolated, not the positions (linear synchronous transit, Halgren and Lipscomb 1977), so
 * atoms go round each other. */
void interpolate(const Metric *metric, const double *from, const double *to, double fraction,
                 double *x);
