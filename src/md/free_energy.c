#include "md/free_energy.h"

#include "chem/units.h"
#include "math/vector.h"
#include "md/time_series.h"

/* Of the narrowest window. That is stiffer than the top is curved, so the average lowers the top by
 * less than kT / 18. */
#define KERNEL_PER_SIGMA (1 / 3.0)
#define LEAST_FALL 1.0 /* in kT, on both sides of a top */

static double *density_kernel(const Mbar *mbar, double value, double width) {
    double *kernel = vector_new((size_t)mbar->n_bins);
    for (int bin = 0; bin < mbar->n_bins; bin++) {
        double off = (mbar_bin_centre(mbar, bin) - value) / width;
        kernel[bin] = fabs(off) < 4 ? exp(-off * off / 2) / (sqrt(2 * G_PI) * width) : 0;
    }
    return kernel;
}

static double at_point(const FreeEnergyProfile *profile, const Mbar *mbar, int point,
                       double *slopes) {
    g_autofree double *kernel = density_kernel(mbar, profile->values[point], profile->kernel_width);
    return mbar_free_energy(mbar, kernel, 1, slopes);
}

/* Side 0 lies before the top, and is everything if there is none. */
static double of_basin(const FreeEnergyProfile *profile, const Mbar *mbar, int side, double sign,
                       double *slopes) {
    g_autofree double *kernel = vector_new((size_t)mbar->n_bins);
    double divide = profile->top < 0 ? INFINITY : profile->values[profile->top];
    for (int bin = 0; bin < mbar->n_bins; bin++)
        kernel[bin] = (mbar_bin_centre(mbar, bin) > divide) == side;
    return sign * mbar_free_energy(mbar, kernel, sign, slopes);
}

static int lowest_of(const FreeEnergyProfile *profile, int first, int end) {
    int lowest = first;
    for (int i = first; i < end; i++)
        lowest = profile->energies[i] < profile->energies[lowest] ? i : lowest;
    return lowest;
}

/* Of the points from which the profile falls both ways, the one that rises most above all before
 * it. */
static void find_states(FreeEnergyProfile *profile, ProfileOptions options, double kt) {
    const double *energies = profile->energies;
    double greatest_rise = 0;
    profile->reactant = profile->product = lowest_of(profile, 0, profile->n_points);
    for (int i = 1; i < profile->n_points - 1; i++) {
        if (profile->values[i] < options.start || profile->values[i] > options.end ||
            isinf(energies[i]) || energies[i] < fmax(energies[i - 1], energies[i + 1]))
            continue;
        int before = lowest_of(profile, 0, i);
        int after = lowest_of(profile, i, profile->n_points);
        if (energies[i] - fmax(energies[before], energies[after]) > LEAST_FALL * kt &&
            energies[i] - energies[before] >= greatest_rise) {
            greatest_rise = energies[i] - energies[before];
            profile->reactant = before;
            profile->top = i;
            profile->product = after;
        }
    }
}

FreeEnergyProfile profile_new(const Mbar *mbar, ProfileOptions options) {
    const UmbrellaSamples *last = &mbar->windows[mbar->n_windows - 1];
    Moments low = series_moments(mbar->windows->values, mbar->windows->n_values);
    Moments high = series_moments(last->values, last->n_values);
    double first = ceil((low.mean - sqrt(low.variance)) / options.spacing);
    int count = MAX((int)((high.mean + sqrt(high.variance)) / options.spacing - first) + 1, 1);
    FreeEnergyProfile profile = {count, vector_new((size_t)count), vector_new((size_t)count),
                                 INFINITY, .top = -1};
    for (const UmbrellaSamples *w = mbar->windows; w <= last; w++)
        profile.kernel_width = fmin(profile.kernel_width, KERNEL_PER_SIGMA * sqrt(mbar->kt / w->k));
    for (int i = 0; i < count; i++) {
        profile.values[i] = (first + i) * options.spacing;
        profile.energies[i] = at_point(&profile, mbar, i, NULL);
    }
    find_states(&profile, options, mbar->kt);
    double zero = profile.energies[profile.reactant];
    for (int i = 0; i < count; i++)
        profile.energies[i] -= zero;
    return profile;
}

void profile_clear(FreeEnergyProfile *profile) {
    g_clear_pointer(&profile->values, g_free);
    g_clear_pointer(&profile->energies, g_free);
}

static Estimate above_reactant(const FreeEnergyProfile *profile, const Mbar *mbar, int point,
                               int block, double *by_window) {
    g_autofree double *slopes = vector_new((size_t)mbar->n_bins);
    double value = at_point(profile, mbar, point, slopes) + of_basin(profile, mbar, 0, -1, slopes);
    return (Estimate){value,
                      isfinite(value) ? mbar_variance(mbar, slopes, block, by_window) : INFINITY};
}

double profile_height(const FreeEnergyProfile *profile, const Mbar *mbar, int point) {
    return at_point(profile, mbar, point, NULL) + of_basin(profile, mbar, 0, -1, NULL);
}

double *profile_errors(const FreeEnergyProfile *profile, const Mbar *mbar, int block) {
    double *errors = vector_new((size_t)profile->n_points);
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < profile->n_points; i++)
        errors[i] = sqrt(above_reactant(profile, mbar, i, block, NULL).variance);
    return errors;
}

Estimate profile_barrier(const FreeEnergyProfile *profile, const Mbar *mbar, double speed,
                         int block, double *by_window) {
    Estimate barrier = above_reactant(profile, mbar, profile->top, block, by_window);
    double wavelength = sqrt(2 * G_PI / mbar->kt) * speed; /* Planck's constant is 2 pi */
    barrier.value -= mbar->kt * log(wavelength);
    return barrier;
}

Estimate profile_reaction_energy(const FreeEnergyProfile *profile, const Mbar *mbar, int block,
                                 double *by_window) {
    g_autofree double *slopes = vector_new((size_t)mbar->n_bins);
    double value = of_basin(profile, mbar, 1, 1, slopes) + of_basin(profile, mbar, 0, -1, slopes);
    return (Estimate){value, mbar_variance(mbar, slopes, block, by_window)};
}

double rate_constant(double barrier, double kt) {
    return kt / (2 * G_PI) * exp(-barrier / kt) * TIME_PER_PICOSECOND * 1e12;
}
