/* The translations and rotations of a set of atoms as a whole. Positions are [n_atoms][3]. */
#pragma once

#include "chem/atom_set.h"
#include "math/vec3.h"

enum { MAX_RIGID_MOTIONS = 6 };

/* The rigid motions of the whole system that move no atom outside `free`: six if every atom is
 * free, three about one fixed atom, one about a line of them. Writes them over `set` as orthonormal
 * rows of `basis`, each atom's part times its entry in `scales` (by place in the set; NULL for 1),
 * and returns how many there are. Of six, the last is the rotation about the long axis. */
size_t rigid_motions(int n_atoms, const double *x, const bool *free, const AtomSet *set,
                     const double *scales, double *basis);

/* The principal moments of the listed atoms (all, if `atoms` is NULL), rising. `masses` is by atom,
 * or NULL for 1. */
void principal_moments(const double *x, const double *masses, const int *atoms, int count,
                       double moments[3]);

typedef struct {
    Vec point, direction; /* a unit vector */
} Line;

/* Their principal axis of the least moment. */
Line long_axis(const double *x, const double *masses, const int *atoms, int count);
/* From the line to the position, at right angles. */
Vec offset_from_line(Line line, Vec position);
