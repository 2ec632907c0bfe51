#include "support.h"

#include "chem/element.h"
#include "math/vector.h"
#include "opt/minimum.h"

/* Two atoms are held to their places by springs. The low level has a share of the curvature of the
 * second, which is the environment, and the exact force on it at the last geometry. */
#define STIFFNESS 0.01 /* hartree / bohr^2 */
#define SHARE_KNOWN 0.3

enum { N = 2, DIMENSION = 3 * N };
static const double places[DIMENSION] = {0, 0, 0, 6, 0, 0};

typedef struct {
    Potential base;
    Vec last; /* the second atom's displacement at the last evaluation */
} Pair;

static Vec displacement(const double *x, int atom) {
    return vec_sub(vec_at(x, atom), vec_at(places, atom));
}

static bool evaluate(Potential *self, Point *point, size_t n_points, Error *error) {
    (void)n_points, (void)error;
    vector_subtract(DIMENSION, point->gradient, point->x, places);
    point->energy = STIFFNESS * vector_dot(DIMENSION, point->gradient, point->gradient) / 2;
    vector_scale(DIMENSION, point->gradient, STIFFNESS);
    ((Pair *)self)->last = displacement(point->x, 1);
    return true;
}

static void low_level(Potential *self, Point *point) {
    Vec shift = displacement(point->x, 1);
    Vec missed = vec_scale((1 - SHARE_KNOWN) * STIFFNESS, ((Pair *)self)->last);
    point->energy = SHARE_KNOWN * STIFFNESS * vec_dot(shift, shift) / 2 + vec_dot(missed, shift);
    vec_put(point->gradient, 0, (Vec){0, 0, 0});
    vec_put(point->gradient, 1, vec_add(vec_scale(SHARE_KNOWN * STIFFNESS, shift), missed));
}

static void no_primitives(const Potential *self, const double *x, GArray *primitives) {
    (void)self, (void)x, (void)primitives;
}

static void an_environment_that_overshoots_comes_to_rest(void **unused) {
    (void)unused;
    static const PotentialOps ops = {.evaluate = evaluate,
                                     .low_level_exact = low_level,
                                     .low_level_approximate = low_level,
                                     .primitives = no_primitives};
    static const int numbers[N] = {OXYGEN, OXYGEN};
    static const bool movable[N] = {true, true};
    static const bool core[N] = {true, false};
    Pair pair = {.base = {&ops, N, numbers, movable, core, POTENTIAL_REACHES_OUT}};
    MinimumOptions options = {.memory = 7,
                              .coordinates = COORDINATES_CARTESIAN,
                              .microiterations = true,
                              .preset = preset_by_name("gau"),
                              .max_cycles = 8,
                              .max_micro_steps = 500,
                              .trust_start = 0.1,
                              .trust_min = 1e-4,
                              .trust_max = 0.1};
    g_autoptr(Minimum) state = minimum_new(N, (double[]){0.01, 0, 0, 6.2, 0.1, 0});
    Error error;
    while (state->status == MINIMUM_RUNNING)
        assert_true(minimum_cycle(state, &pair.base, &options, &error));
    assert_int_equal(state->status, MINIMUM_CONVERGED);
    assert_true(vec_norm(displacement(state->x, 1)) < 0.01);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_environment_that_overshoots_comes_to_rest)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
