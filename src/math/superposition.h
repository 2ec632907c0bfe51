/* The optimal superposition of two geometries, [n_atoms][3]. */
#pragma once

#include "math/vec3.h"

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

/* The centre of mass of the listed atoms (all, if `atoms` is NULL). `masses` is by atom, or NULL
 * for 1. */
Vec centre_of_mass(const double *x, const double *masses, const int *atoms, int count);
