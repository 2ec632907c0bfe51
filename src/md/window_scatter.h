/* The error that no window can see in its own samples. A motion that is slower than the sampling
 * leaves each window in one state of several, so the windows' mean forces scatter about the
 * profile's slope by more than their time series allow for.
 *
 * That scatter is measured in each run of seven neighbours, as the misfit of a polynomial slope
 * with one coefficient fewer (after Gasser, Sroka and Jennen-Steinmetz, Biometrika 73, 625, 1986).
 * The part beyond what is expected is a variance between windows (DerSimonian and Laird, Control.
 * Clin. Trials 7, 177, 1986). */
#pragma once

#include "md/mbar.h"

/* By window: that variance, of the slope of the free energy. The windows must be in the order of
 * their means, and `block` is as in time_series.h. The caller frees it. */
double *window_scatter(const UmbrellaSamples *windows, int n_windows, double kt, int block);
