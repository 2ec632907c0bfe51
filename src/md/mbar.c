#include "md/mbar.h"

#include "math/matrix.h"
#include "math/vector.h"
#include "md/time_series.h"

#include <lapacke.h>

#define BINS_PER_SIGMA 40.0
#define TOLERANCE 1e-7 /* of a window's free energy, in kT */
#define LONGEST_STEP 2.0
/* In samples. Where windows do not overlap it keeps the equations solvable, and the error vast. */
#define RIDGE 1e-6

enum { MOST_BINS = 40000, MOST_ITERATIONS = 200 };

static int bin_of(const Mbar *mbar, double value) {
    return CLAMP((int)((value - mbar->low) / mbar->width), 0, mbar->n_bins - 1);
}

static void count_samples(Mbar *mbar) {
    const UmbrellaSamples *end = mbar->windows + mbar->n_windows;
    double high = -INFINITY;
    mbar->low = mbar->width = INFINITY;
    for (const UmbrellaSamples *w = mbar->windows; w < end; w++) {
        mbar->width = fmin(mbar->width, sqrt(mbar->kt / w->k) / BINS_PER_SIGMA);
        for (int i = 0; i < w->n_values; i++) {
            mbar->low = MIN(mbar->low, w->values[i]);
            high = MAX(high, w->values[i]);
        }
    }
    mbar->width = fmax(mbar->width, (high - mbar->low) / (double)MOST_BINS);
    mbar->n_bins = (int)((high - mbar->low) / mbar->width) + 1;
    mbar->counts = vector_new((size_t)mbar->n_bins);
    for (const UmbrellaSamples *w = mbar->windows; w < end; w++)
        for (int i = 0; i < w->n_values; i++)
            mbar->counts[bin_of(mbar, w->values[i])]++;
}

/* By integrating the windows' mean forces, in kT. */
static double *guess_free_energies(const Mbar *mbar) {
    double *f = vector_new((size_t)mbar->n_windows);
    double profile = 0;
    double last_mean = 0;
    double last_slope = 0;
    for (int i = 0; i < mbar->n_windows; i++) {
        const UmbrellaSamples *w = &mbar->windows[i];
        double mean = series_moments(w->values, w->n_values).mean;
        double slope = w->k * (w->centre - mean);
        profile += i ? (slope + last_slope) / 2 * (mean - last_mean) : 0;
        f[i] = (profile + slope * slope / (2 * w->k)) / mbar->kt + log(w->k) / 2;
        last_mean = mean;
        last_slope = slope;
    }
    return f;
}

static double *shares_of(const Mbar *mbar, int bin) {
    return mbar->shares + (size_t)bin * (size_t)mbar->n_windows;
}

static void weigh_bin(Mbar *mbar, const double *f, int bin) {
    double *shares = shares_of(mbar, bin);
    double largest = -INFINITY;
    double sum = 0;
    for (int i = 0; i < mbar->n_windows; i++) {
        const UmbrellaSamples *w = &mbar->windows[i];
        double off = mbar_bin_centre(mbar, bin) - w->centre;
        shares[i] = f[i] - w->k * off * off / (2 * mbar->kt);
        largest = MAX(largest, shares[i]);
    }
    for (int i = 0; i < mbar->n_windows; i++)
        sum += shares[i] =
            shares[i] < largest - 60 ? 0 : mbar->windows[i].n_values * exp(shares[i] - largest);
    vector_scale((size_t)mbar->n_windows, shares, 1 / sum);
    mbar->log_weights[bin] = log(mbar->counts[bin] / sum) - largest;
}

/* Sets the weights, the shares and the factor for these free energies, and gives the gradient. */
static void linearise(Mbar *mbar, const double *f, double *gradient) {
    int n = mbar->n_windows;
    double *hessian = mbar->factor;
    vector_scale((size_t)n * (size_t)n, hessian, 0);
    for (int i = 0; i < n; i++)
        gradient[i] = -mbar->windows[i].n_values;
    for (int bin = 0; bin < mbar->n_bins; bin++) {
        const double *shares = shares_of(mbar, bin);
        weigh_bin(mbar, f, bin);
        vector_add((size_t)n, gradient, mbar->counts[bin], shares);
        for (int i = 0; i < n; i++)
            for (int j = 0; shares[i] > 0 && j < i; j++) {
                double common = mbar->counts[bin] * shares[i] * shares[j];
                hessian[i * n + j] -= common;
                hessian[i * n + i] += common;
                hessian[j * n + j] += common;
            }
    }
    for (int i = 0; i < n; i++)
        hessian[i * n + i] += RIDGE;
    LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', n - 1, hessian + n + 1, n);
}

/* With the first window's free energy held. */
static void solve(const Mbar *mbar, double *right) {
    int n = mbar->n_windows;
    right[0] = 0;
    LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'U', n - 1, 1, mbar->factor + n + 1, n, right + 1, n);
}

/* Newton's method, with each window's step beyond the one before it limited. */
static void converge(Mbar *mbar) {
    g_autofree double *f = guess_free_energies(mbar);
    g_autofree double *step = vector_new((size_t)mbar->n_windows);
    double longest = INFINITY;
    for (int iteration = 0; iteration < MOST_ITERATIONS && longest > TOLERANCE; iteration++) {
        linearise(mbar, f, step);
        solve(mbar, step);
        double sum = longest = 0;
        for (int i = 1; i < mbar->n_windows; i++) {
            double own = step[i] - step[i - 1];
            longest = fmax(longest, fabs(own));
            sum += own / (1 + fabs(own) / LONGEST_STEP);
            f[i] -= sum;
        }
    }
}

Mbar *mbar_new(const UmbrellaSamples *windows, int n_windows, double kt) {
    Mbar *mbar = g_new(Mbar, 1);
    *mbar = (Mbar){n_windows, windows, kt,
                   .factor = matrix_new((size_t)n_windows + 1, (size_t)n_windows + 1)};
    count_samples(mbar);
    mbar->log_weights = vector_new((size_t)mbar->n_bins);
    mbar->shares = matrix_new((size_t)mbar->n_bins, (size_t)n_windows);
    converge(mbar);
    return mbar;
}

void mbar_free(Mbar *mbar) {
    g_free(mbar->counts);
    g_free(mbar->log_weights);
    g_free(mbar->shares);
    g_free(mbar->factor);
    g_free(mbar->scatter);
    g_free(mbar);
}

double mbar_free_energy(const Mbar *mbar, const double *kernel, double sign, double *slopes) {
    double largest = -INFINITY;
    double sum = 0;
    for (int bin = 0; bin < mbar->n_bins; bin++)
        largest = kernel[bin] > 0 ? MAX(largest, mbar->log_weights[bin]) : largest;
    if (isinf(largest))
        return INFINITY;
    for (int bin = 0; bin < mbar->n_bins; bin++)
        sum += kernel[bin] > 0 ? kernel[bin] * exp(mbar->log_weights[bin] - largest) : 0;
    for (int bin = 0; slopes && bin < mbar->n_bins; bin++)
        if (kernel[bin] > 0)
            slopes[bin] -=
                sign * mbar->kt * kernel[bin] * exp(mbar->log_weights[bin] - largest) / sum;
    return -mbar->kt * (log(sum) + largest);
}

/* By bin: how much one more sample there would change the estimate. */
static double *influences(const Mbar *mbar, const double *slopes) {
    size_t n = (size_t)mbar->n_windows;
    g_autofree double *response = vector_new(n);
    double *influence = vector_new((size_t)mbar->n_bins);
    for (int bin = 0; bin < mbar->n_bins; bin++)
        vector_add(n, response, slopes[bin], shares_of(mbar, bin));
    solve(mbar, response);
    for (int bin = 0; bin < mbar->n_bins; bin++)
        influence[bin] = slopes[bin] / fmax(mbar->counts[bin], 1) +
                         vector_dot(n, response, shares_of(mbar, bin));
    return influence;
}

/* How far the mean of `series` falls if the free energy under the window gains a unit slope. */
static double response_to_slope(const UmbrellaSamples *window, const double *series, double kt) {
    double mean = series_moments(window->values, window->n_values).mean;
    double covariance = 0;
    for (int t = 0; t < window->n_values; t++)
        covariance += series[t] * (window->values[t] - mean) / window->n_values;
    return covariance / kt;
}

double mbar_variance(const Mbar *mbar, const double *slopes, int block, double *by_window) {
    g_autofree double *influence = influences(mbar, slopes);
    double sum = 0;
    for (int i = 0; i < mbar->n_windows; i++) {
        const UmbrellaSamples *w = &mbar->windows[i];
        g_autofree double *series = vector_new((size_t)w->n_values);
        for (int t = 0; t < w->n_values; t++)
            series[t] = w->n_values * influence[bin_of(mbar, w->values[t])];
        double variance = series_variance_of_mean(series, w->n_values, block);
        if (mbar->scatter)
            variance += mbar->scatter[i] * pow(response_to_slope(w, series, mbar->kt), 2);
        sum += variance;
        if (by_window)
            by_window[i] = variance;
    }
    return sum;
}

double mbar_overlap(const Mbar *mbar, int n_first) {
    double common = 0;
    for (int bin = 0; bin < mbar->n_bins; bin++) {
        double first = cblas_dasum(n_first, shares_of(mbar, bin), 1);
        common += mbar->counts[bin] * first * (1 - first);
    }
    return common / MIN(mbar->windows[n_first - 1].n_values, mbar->windows[n_first].n_values);
}
