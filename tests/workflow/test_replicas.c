#include "support.h"

#include "math/random.h"
#include "workflow/pmf/analysis.h"
#include "workflow/pmf/replicas.h"

/* In units of kT, and of the width of a window on flat ground. The profile is a cosine. */
#define SPACING 1.8
#define AMPLITUDE 3.0
#define WAVENUMBER (G_PI / 8)
#define TILT 0.15 /* the standard deviation of the slope that a replica's slow state adds */
#define TARGET 0.3

enum { N_WINDOWS = 17, BLOCK = 10, N_SEGMENTS = 20, N_SEEDS = 40 };

static GPtrArray *draw_replica(const Umbrella *umbrella, Random *random) {
    GPtrArray *windows = g_ptr_array_new_with_free_func((GDestroyNotify)window_free);
    double tilt[2];
    random_normals(random, 2, tilt);
    for (int i = 0; i < N_WINDOWS; i++) {
        double centre = SPACING * (i - (double)(N_WINDOWS - 1) / 2);
        Window *window = window_new(umbrella, i, centre, 1, (MdState){0}, 0);
        double *values = (double *)g_array_set_size(window->values, N_SEGMENTS * BLOCK)->data;
        random_normals(random, window->values->len, values);
        double mean = centre;
        for (int step = 0; step < 20; step++)
            mean = centre - TILT * tilt[0] + AMPLITUDE * WAVENUMBER * sin(WAVENUMBER * mean);
        double stiffness = 1 - AMPLITUDE * WAVENUMBER * WAVENUMBER * cos(WAVENUMBER * mean);
        for (guint t = 0; t < window->values->len; t++)
            values[t] = mean + values[t] / sqrt(stiffness);
        for (guint k = 0; k < window->sums->len; k++) /* so that the speed at the top is 1 */
            g_array_index(window->sums, double, k) = 1;
        g_ptr_array_add(windows, window);
    }
    return windows;
}

/* The scatter of the barrier between runs, over its stated error. */
static double error_ratio(int n_replicas, int *n_wanted) {
    g_autoptr(GArray) hidden = g_array_new(FALSE, FALSE, sizeof(Edge));
    Umbrella umbrella = {.coordinate = {.start = -8, .end = 8, .width = 1},
                         .hidden = hidden,
                         .kt = 1,
                         .block = BLOCK};
    double barriers[N_SEEDS];
    double variance = 0;
    for (guint64 seed = 0; seed < N_SEEDS; seed++) {
        Random random = random_stream(seed, 0);
        g_autoptr(GPtrArray) replicas = replicas_new();
        for (int i = 0; i < n_replicas; i++)
            g_ptr_array_add(replicas, draw_replica(&umbrella, &random));
        g_auto(PmfAnalysis) analysis = pmf_analyse(&umbrella, replicas);
        barriers[seed] = analysis.barrier.value;
        variance += analysis.barrier.variance / (double)N_SEEDS;
        *n_wanted += pmf_replicas_wanted(&analysis, TARGET);
    }
    return sqrt(series_moments(barriers, N_SEEDS).variance / variance);
}

static void replicas_show_a_slow_state_that_their_windows_share(void **unused) {
    (void)unused;
    int n_wanted[2] = {0};
    assert_true(error_ratio(1, &n_wanted[0]) > 2);
    assert_true(fabs(error_ratio(5, &n_wanted[1]) - 1) < 0.25);
    assert_true(n_wanted[0] == 0 && n_wanted[1] > N_SEEDS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replicas_show_a_slow_state_that_their_windows_share)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
