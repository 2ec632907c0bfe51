/* The translation and rotation coordinates of Wang and Song 2016. Each bonded fragment's
 * displacement is told as a shift, a turn (a rotation vector) and what is left in its own frame.
 * To first order that is the Cartesian displacement, but it stays linear while the fragment turns.
 */
#pragma once

#include "chem/atom_set.h"

typedef struct Bodies Bodies;

/* Fragments are what the stretches among `springs` join. `set` and x must outlive the result. */
Bodies *bodies_new(const AtomSet *set, const GArray *springs, const double *x);
void bodies_free(Bodies *bodies);

/* Overwrites the fragments' entries of the compact displacement with those coordinates at x. */
void bodies_displace(Bodies *bodies, const double *x, double *shift);
/* Turns a compact gradient in them into a Cartesian one, at the x last given. */
void bodies_pull_back(const Bodies *bodies, double *gradient);
