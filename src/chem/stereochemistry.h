/* Do two geometries with the same bonds differ as stereoisomers do? */
#pragma once

/* Of the listed atoms, one at which a tetrahedral centre is inverted, or a double or conjugated
 * bond is turned over; or -1. Swapping two hydrogens, or two other lone atoms of one element, does
 * not count. `numbers` and the geometries are those of all `n_atoms`. */
int stereo_difference(int n_atoms, const int *numbers, const int *listed, int n_listed,
                      const double *a, const double *b);
