#include "md/time_series.h"

#include "math/vector.h"

/* Each further cut must gain this factor, or chance alone would choose the one that hides the most
 * of the correlation. */
#define LEAST_GAIN 1.5

enum { FEWEST_BLOCKS = 8, N_CUTS = 4 };

Moments series_moments(const double *values, int count) {
    Moments moments = {0, 0};
    for (int i = 0; i < count; i++)
        moments.mean += values[i] / count;
    for (int i = 0; i < count; i++)
        moments.variance += (values[i] - moments.mean) * (values[i] - moments.mean) / count;
    return moments;
}

static double autocovariance(const double *centred, int count, int lag) {
    return vector_dot((size_t)(count - lag), centred, centred + lag) / count;
}

double series_variance_of_mean(const double *values, int count, int block) {
    block = CLAMP(count / FEWEST_BLOCKS, 1, block);
    int n = count / block;
    if (n < 2)
        return INFINITY;
    g_autofree double *means = vector_new((size_t)n);
    for (int i = 0; i < n; i++)
        means[i] = series_moments(values + count - (i + 1) * block, block).mean;
    Moments moments = series_moments(means, n);
    for (int i = 0; i < n; i++)
        means[i] -= moments.mean;
    double sum = moments.variance + 2 * fmax(autocovariance(means, n, 1), 0);
    int lag = 2;
    for (; lag + 1 < n / 3; lag += 2) {
        double pair = autocovariance(means, n, lag) + autocovariance(means, n, lag + 1);
        if (pair <= 0)
            break;
        sum += 2 * pair;
    }
    return sum * (1 + (2.0 * lag - 1) / n) / n;
}

double independent_variance_of_mean(const double *values, int count) {
    g_autofree double *finite = vector_new((size_t)count);
    int n = 0;
    for (int i = 0; i < count; i++)
        if (isfinite(values[i]))
            finite[n++] = values[i];
    return n > 1 ? series_moments(finite, n).variance / (n - 1) : 0;
}

int series_equilibrated_from(const double *values, int count, int block) {
    int best = 0;
    double most = 0;
    for (int cut = 0; cut <= N_CUTS; cut++) {
        int first = (int)((long)count * cut / (2L * N_CUTS));
        double independent = series_moments(values + first, count - first).variance /
                             series_variance_of_mean(values + first, count - first, block);
        if (independent > LEAST_GAIN * most) {
            best = first;
            most = independent;
        }
    }
    return best;
}
