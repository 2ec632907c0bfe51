/* MBAR (Shirts and Chodera, J. Chem. Phys. 129, 124105, 2008) for harmonic windows along one
 * variable. The bias depends on nothing else, so samples are gathered in bins far narrower than any
 * window, and the cost does not grow with their number.
 *
 * An estimate is linear in each sample's influence on it. So its variance is the sum over the
 * windows of that of a mean of correlated samples (Li, Van Koten, Dinner and Thiede, J. Chem. Phys.
 * 158, 214107, 2023), which also says where to sample more. */
#pragma once

#include "base/error.h"

typedef struct {
    double centre, k; /* of the bias k (value - centre)^2 / 2 */
    const double *values;
    int n_values; /* 2 or more */
} UmbrellaSamples;

typedef struct {
    int n_windows;
    const UmbrellaSamples *windows;
    double kt;
    int n_bins;
    double low, width;
    double *counts;
    double
        *log_weights; /* of a bin without the bias, but for a constant; minus infinity if empty */
    double *shares;   /* [n_bins][n_windows]: how likely each window is to have given a sample */
    double *factor;   /* Cholesky's, of the objective's Hessian without the first window */
    double *scatter;  /* by window, as window_scatter.h gives it; owned, and NULL at first */
} Mbar;

/* The windows must outlive it, and be in the order of their means. */
Mbar *mbar_new(const UmbrellaSamples *windows, int n_windows, double kt);
void mbar_free(Mbar *mbar);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mbar, mbar_free)

static inline double mbar_bin_centre(const Mbar *mbar, int bin) {
    return mbar->low + (bin + 0.5) * mbar->width;
}

/* -kT log of the unbiased integral of `kernel`, which is by bin, but for a constant. Unless it is
 * NULL, `slopes` gains `sign` times its derivatives by the log weights. */
double mbar_free_energy(const Mbar *mbar, const double *kernel, double sign, double *slopes);
/* The variance of a difference of those, given its slopes. `by_window` may be NULL. `block` is as
 * in time_series.h. */
double mbar_variance(const Mbar *mbar, const double *slopes, int block, double *by_window);
/* The overlap of the first `n_first` windows with the others, in units of the shorter of the two
 * at that seam: about 0.2 where neighbours lie 2 sigma apart. */
double mbar_overlap(const Mbar *mbar, int n_first);
