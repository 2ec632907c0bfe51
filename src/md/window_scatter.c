#include "md/window_scatter.h"

#include "math/vector.h"
#include "md/time_series.h"

#include <lapacke.h>

/* With five, the true shape of a sharp top, as in a proton transfer, passes for scatter. */
enum { SPAN = 7, N_POWERS = SPAN - 1 };

typedef struct {
    double mean, force; /* which is the average of the free energy's slope over its samples */
    double variance;    /* of that slope, by its own time series */
} MeanForce;

static MeanForce mean_force_of(const UmbrellaSamples *window, double kt, int block) {
    Moments moments = series_moments(window->values, window->n_values);
    double stiffness = kt / moments.variance; /* of the bias and the free energy together */
    return (MeanForce){moments.mean, window->k * (window->centre - moments.mean),
                       stiffness * stiffness *
                           series_variance_of_mean(window->values, window->n_values, block)};
}

/* The unit vector of weights on SPAN mean forces that gives zero for any polynomial slope. Powers
 * are averaged over each window's samples, so that this holds whatever the windows' widths. */
static void find_contrast(const UmbrellaSamples *windows, const MeanForce *forces,
                          double *weights) {
    double middle = forces[SPAN / 2].mean;
    double range = forces[SPAN - 1].mean - forces[0].mean;
    double powers[SPAN][SPAN] = {0}; /* [power][window], with room for the rest of Q */
    double scales[N_POWERS];
    double work[SPAN];
    for (int i = 0; i < SPAN; i++)
        for (int t = 0; t < windows[i].n_values; t++) {
            double term = 1.0 / windows[i].n_values;
            for (int power = 0; power < N_POWERS; power++) {
                powers[power][i] += term;
                term *= (windows[i].values[t] - middle) / range;
            }
        }
    LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, SPAN, N_POWERS, *powers, SPAN, scales, work, SPAN);
    LAPACKE_dorgqr_work(LAPACK_COL_MAJOR, SPAN, SPAN, N_POWERS, *powers, SPAN, scales, work, SPAN);
    cblas_dcopy(SPAN, powers[N_POWERS], 1, weights, 1);
}

static double excess_of(const MeanForce *forces, const double *weights) {
    double misfit = 0;
    double expected = 0;
    for (int i = 0; i < SPAN; i++) {
        misfit += weights[i] * forces[i].force;
        expected += weights[i] * weights[i] * forces[i].variance;
    }
    return misfit * misfit - expected;
}

double *window_scatter(const UmbrellaSamples *windows, int n_windows, double kt, int block) {
    g_autofree MeanForce *forces = g_new0(MeanForce, n_windows);
    g_autofree double *shares = vector_new((size_t)n_windows);
    double *scatter = vector_new((size_t)n_windows);
    for (int i = 0; i < n_windows; i++)
        forces[i] = mean_force_of(&windows[i], kt, block);
    for (int first = 0; first + SPAN <= n_windows; first++) {
        double weights[SPAN];
        find_contrast(windows + first, forces + first, weights);
        double excess = excess_of(forces + first, weights);
        for (int i = 0; i < SPAN; i++) {
            scatter[first + i] += weights[i] * weights[i] * excess;
            shares[first + i] += weights[i] * weights[i];
        }
    }
    for (int i = 0; i < n_windows; i++)
        scatter[i] = scatter[i] > 0 ? scatter[i] / shares[i] : 0;
    return scatter;
}
