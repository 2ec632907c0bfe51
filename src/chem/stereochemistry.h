/* Do two geometries with the same bonds differ as stereoisomers do? */
#pragma once

#include "workflow/model/system.h"

/* An QM atom at which a tetrahedral centre is inverted, or a double or conjugated bond is turned
 * over; or -1. Swapping two hydrogens, or two other lone atoms of one element, does not count. */
int stereo_difference(const System *system, const double *a, const double *b);
