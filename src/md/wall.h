/* A sphere that keeps the movable solvent of a droplet in. It has no force inside, and starts just
 * beyond the outermost of that solvent. */
#pragma once

#include "chem/structure.h"

typedef struct {
    GArray *atoms; /* of int: the oxygens of water, and ions */
    Vec centre;
    double radius; /* bohr */
} Wall;

/* Around the movable atoms at x. It does not hold those that may react. `names` may be NULL, and
 * the wall then holds nothing. */
Wall wall_new(const Structure *names, const bool *movable, const bool *may_react, const double *x);
void wall_clear(Wall *wall);
/* Returns the energy, and adds the gradient. */
double wall_add(const Wall *wall, const double *x, double *gradient);
