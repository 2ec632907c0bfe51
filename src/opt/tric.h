/* TRIC, the translation-rotation internal coordinates of Wang and Song 2016. Each bonded fragment's
 * displacement is split into a translation, a rotation vector and what is left in its own frame. To
 * first order that is the Cartesian displacement, but it stays linear while the fragment
 * rotates. */
#pragma once

#include "chem/atom_set.h"

typedef struct TricFragments TricFragments;

/* Fragments are what the stretches among `primitives` join. `set` and x must outlive the result. */
TricFragments *tric_new(const AtomSet *set, const GArray *primitives, const double *x);
void tric_free(TricFragments *fragments);

/* Overwrites the fragments' entries of the compact displacement with those coordinates at x. */
void tric_displace(TricFragments *fragments, const double *x, double *shift);
/* Turns a compact gradient in them into a Cartesian one, at the x last given. */
void tric_gradient_to_x(const TricFragments *fragments, double *gradient);
