/* The rotation of the dimer method (Henkelman and Jonsson 1999): two nearby geometries rotate about
 * their midpoint until their axis is the direction of lowest curvature. Each rotation costs one
 * gradient, from which the curvature in its whole plane follows (Heyden, Bell and Keil 2005). */
#pragma once

#include "base/error.h"

typedef struct {
    size_t n;
    /* The change of gradient per unit length along a direction. */
    bool (*product)(const double *direction, double *change, void *context, Error *error);
    void *context;
    const double *curvatures; /* rough curvatures, which precondition the torque */
    double least_angle;       /* radians: a smaller rotation is not worth a gradient */
    int max_rotations;
} DimerOptions;

/* Rotates `axis`, which has unit length, and gives the curvature along it. */
bool dimer_rotate(const DimerOptions *options, double *axis, double *curvature, Error *error);
