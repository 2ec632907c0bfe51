#include "support.h"

#include "math/random.h"
#include "md/window_scatter.h"

/* In units of kT, and of the width of a window on flat ground. */
#define SPACING 1.8
#define CURVATURE (-0.05) /* of the free energy, which has its top in the middle */

enum { N_WINDOWS = 25, N_SAMPLES = 400, N_SEEDS = 60 };

/* A slow motion tilts each window by its own constant slope, with that standard deviation. */
static void draw(Random *random, double tilt, UmbrellaSamples *windows, double *values) {
    for (int i = 0; i < N_WINDOWS; i++, values += N_SAMPLES) {
        double centre = SPACING * (i - (N_WINDOWS - 1) / 2.0);
        double slopes[2];
        random_normals(random, 2, slopes);
        random_normals(random, N_SAMPLES, values);
        for (int t = 0; t < N_SAMPLES; t++)
            values[t] =
                (centre - tilt * slopes[0]) / (1 + CURVATURE) + values[t] / sqrt(1 + CURVATURE);
        windows[i] = (UmbrellaSamples){centre, 1, values, N_SAMPLES};
    }
}

/* The true error over the stated one, for the difference between two points of equal height. */
static double error_ratio(double tilt, bool with_scatter) {
    double squares = 0;
    double variances = 0;
    for (guint64 seed = 0; seed < N_SEEDS; seed++) {
        Random random = random_stream(seed, 0);
        UmbrellaSamples windows[N_WINDOWS];
        g_autofree double *values = g_new(double, (size_t)N_WINDOWS *N_SAMPLES);
        draw(&random, tilt, windows, values);
        g_autoptr(Mbar) mbar = mbar_new(windows, N_WINDOWS, 1);
        mbar->scatter = with_scatter ? window_scatter(windows, N_WINDOWS, 1, 1) : NULL;
        g_autofree double *slopes = g_new0(double, mbar->n_bins);
        g_autofree double *kernel = g_new(double, mbar->n_bins);
        double difference = 0;
        for (int side = -1; side <= 1; side += 2) {
            for (int bin = 0; bin < mbar->n_bins; bin++)
                kernel[bin] = fabs(mbar_bin_centre(mbar, bin) - side * 18) < 1;
            difference += side * mbar_free_energy(mbar, kernel, side, slopes);
        }
        squares += difference * difference;
        variances += mbar_variance(mbar, slopes, 1, NULL);
    }
    return sqrt(squares / variances);
}

static void the_error_covers_a_motion_slower_than_the_sampling(void **unused) {
    (void)unused;
    assert_true(error_ratio(0.2, false) > 2.5);
    assert_true(fabs(error_ratio(0.2, true) - 1) < 0.25);
}

/* A negative estimate of the scatter counts as zero, so the error then leans to the safe side. */
static void the_error_grows_little_without_one(void **unused) {
    (void)unused;
    assert_true(error_ratio(0, true) > 0.8 * error_ratio(0, false));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_error_covers_a_motion_slower_than_the_sampling),
        cmocka_unit_test(the_error_grows_little_without_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
