/* Turning and shifting without changing shape. Positions are [n_atoms][3]. */
#pragma once

#include "chem/atom_set.h"
#include "chem/geometry.h"

enum { MAX_RIGID_MOTIONS = 6 };

/* The rigid motions of the whole system that move no atom outside `free`: six if every atom is
 * free, three about one held atom, one about a line of them. Writes them over `set` as orthonormal
 * rows of `basis`, each atom's part times its entry in `scales` (by place in the set; NULL for 1),
 * and returns how many there are. */
size_t rigid_motions(int n_atoms, const double *x, const bool *free, const AtomSet *set,
                     const double *scales, double *basis);

/* A unit quaternion, with w >= 0. */
typedef struct {
    double w;
    Vec v;
} Rotation;

Vec rotate(Rotation rotation, Vec v);

static inline Rotation rotation_inverse(Rotation rotation) {
    return (Rotation){rotation.w, vec_scale(-1, rotation.v)};
}

/* x -> to + rotation (x - from) */
typedef struct {
    Vec from, to;
    Rotation rotation;
} Placement;

/* The placement that brings the listed atoms of `x` nearest to those of `target` (the problem of
 * Kabsch 1976, by the quaternion method of Horn 1987). */
Placement superpose(const double *x, const double *target, const int *atoms, int count);
void placement_apply(Placement placement, int n_atoms, double *x);

/* The principal moments of the listed atoms (all, if `atoms` is NULL), rising. `masses` is by atom,
 * or NULL for 1. */
void principal_moments(const double *x, const double *masses, const int *atoms, int count,
                       double moments[3]);
