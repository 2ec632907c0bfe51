/* Each reaction search against the property that defines it. */
#include "support.h"

#include "chem/element.h"
#include "chem/geometry.h"
#include "math/matrix.h"
#include "math/vector.h"
#include "opt/secant_fit.h"
#include "path/chain.h"
#include "path/irc.h"
#include "ts/dimer.h"
#include "ts/rfo.h"

enum { N = 4 };
static const double curvatures[N] = {-0.3, 0.1, 0.5, 0.9};
static const double slopes[N] = {0.04, -0.03, 0.05, 0.02};

static double length_of(const double *step, void *unused) {
    (void)unused;
    return vector_norm(N, step);
}

/* Each step solves (curvature - shift) step = -slope; this gives each mode's shift. */
static void find_shifts(TsMethod method, double trust, double *step, double *shifts) {
    RfoStepOptions options = {method, N, curvatures, slopes, 0, NULL, 0, length_of, NULL, trust};
    assert_int_equal(rfo_step(&options, step), trust < 1);
    for (int k = 0; k < N; k++)
        shifts[k] = curvatures[k] + slopes[k] / step[k];
    assert_true(fabs(shifts[1] - shifts[2]) < 1e-8 && fabs(shifts[1] - shifts[3]) < 1e-8);
    assert_true(trust > 1 || fabs(length_of(step, NULL) - trust) < 1e-8);
}

static void each_hessian_method_solves_its_own_equations(void **unused) {
    (void)unused;
    double step[N];
    double shifts[N];
    find_shifts(TS_RS_P_RFO, 9, step, shifts); /* two rational functions */
    assert_true(fabs(shifts[0] - slopes[0] * step[0]) < 1e-9);
    assert_true(fabs(shifts[1] - vector_dot(N - 1, slopes + 1, step + 1)) < 1e-9);
    find_shifts(TS_RS_I_RFO, 9, step, shifts); /* one, with the first mode turned over */
    assert_true(fabs(shifts[0] + shifts[1]) < 1e-9);
    assert_true(fabs(shifts[1] - vector_dot(N, slopes, step) + 2 * slopes[0] * step[0]) < 1e-9);
    find_shifts(TS_TRIM, 9, step, shifts); /* Newton's step, inside the trust region */
    assert_true(fabs(shifts[0]) + fabs(shifts[1]) < 1e-9);
    find_shifts(TS_TRIM, 0.1, step, shifts);
    assert_true(shifts[1] < 0 && fabs(shifts[0] + shifts[1]) < 1e-8);
    find_shifts(TS_RS_P_RFO, 0.1, step, shifts);
    assert_true(fabs(shifts[0] + shifts[1]) > 1e-2);
}

static bool multiply(const double *direction, double *change, void *count, Error *error) {
    (void)error;
    ++*(int *)count;
    for (int k = 0; k < N; k++)
        change[k] = curvatures[k] * direction[k];
    return true;
}

static void a_dimer_turns_to_the_lowest_mode_from_gradients_alone(void **unused) {
    (void)unused;
    double axis[N] = {0.5, 0.5, 0.5, 0.5};
    double curvature = 0;
    int count = 0;
    Error error;
    DimerOptions options = {N, multiply, &count, (double[]){1, 1, 1, 1}, 1e-5, 50};
    assert_true(dimer_rotate(&options, axis, &curvature, &error));
    assert_true(fabs(curvature - curvatures[0]) < 1e-8 && fabs(axis[0]) > 1 - 1e-8 && count < 30);
    double step[N]; /* and then climbs that mode, and descends the others */
    rfo_step(
        &(RfoStepOptions){TS_DIMER, N, curvatures, slopes, 0, axis, curvature, length_of, NULL, 9},
        step);
    for (int k = 0; k < N; k++)
        assert_true(fabs(step[k] + slopes[k] / curvatures[k]) < 1e-3);
}

static void the_fit_believes_a_near_step_more_than_a_far_one(void **unused) {
    (void)unused;
    const double s[] = {0.01, 0, 0.01, 0};
    const double y[] = {-0.002, 0.001, 0.009, 0}; /* they contradict each other */
    double u[4] = {0};
    double v[4] = {0};
    size_t rank = secant_fit(
        &(SecantFit){2, 2, (double[]){0.3, 0.1}, s, y, (double[]){0.005, 0, 1, 0}}, u, v);
    assert_int_equal(rank, 1);
    assert_true(fabs(0.3 + 2 * u[0] * v[0] + 0.2) < 1e-3 &&
                fabs(u[0] * v[1] + u[1] * v[0] - 0.1) < 1e-3);
}

/* One carbon atom on a model surface; three far atoms are frozen, so that no motion is rigid. */
enum { N_ATOMS = 4, SIZE = 3 * N_ATOMS };
typedef double (*Height)(Vec p);
typedef struct {
    Potential base;
    Height height;
} ModelSurface;

static bool evaluate(Potential *self, Point *points, size_t n_points, Error *error) {
    (void)error;
    Height height = ((ModelSurface *)self)->height;
    for (Point *point = points; point < points + n_points; point++) {
        point->energy = height(vec_at(point->x, 0));
        for (int k = 0; k < SIZE; k++) {
            Vec d = {1e-5 * (k == 0), 1e-5 * (k == 1), 1e-5 * (k == 2)};
            point->gradient[k] = (height(vec_add(vec_at(point->x, 0), d)) -
                                  height(vec_sub(vec_at(point->x, 0), d))) /
                                 2e-5;
        }
    }
    return true;
}

static ModelSurface model_surface(Height height) {
    static const PotentialOps ops = {.evaluate = evaluate};
    static const int carbons[N_ATOMS] = {CARBON, CARBON, CARBON, CARBON};
    static const bool first[N_ATOMS] = {true};
    return (ModelSurface){{&ops, N_ATOMS, carbons, first, first, 0}, height};
}

#define AT(X, Y) ((double[SIZE]){(X), (Y), 0, 50, 0, 0, 0, 50, 0, 0, 0, 50})

/* Minima at x = -1 and 1, and a transition state at (0, 0.6), in a curved valley. */
static double curved(Vec p) {
    return 0.03 * pow(p.x * p.x - 1, 2) + 0.15 * pow(p.y - 0.6 * (1 - p.x * p.x), 2) +
           0.2 * p.z * p.z;
}

/* From a transition state at 0 the slope all but vanishes about x = 1, and the minimum is at 3. */
static double shouldered(Vec p) {
    double x = p.x;
    double fall = pow(x, 5) / 5 - 5 * pow(x, 4) / 4 + 7.02 * pow(x, 3) / 3 - 3.06 * x * x / 2;
    return 0.02 * fall + 0.2 * (p.y * p.y + p.z * p.z);
}

static Irc *run_irc(ModelSurface *surface, const double *ts, IrcOptions options, GArray *visited) {
    double gradient[SIZE];
    Point point = {ts, 0, gradient};
    Error error;
    evaluate(&surface->base, &point, 1, &error);
    g_autoptr(Hessian) hessian =
        hessian_high_level(&surface->base, ts, surface->base.movable, &options.hessian, &error);
    Irc *state =
        irc_new(&surface->base, &point, hessian, (double[SIZE]){1}, hessian->values[0], &options);
    while (state->status == IRC_RUNNING) {
        assert_true(irc_step(state, &surface->base, &options, &error));
        if (visited)
            g_array_append_vals(visited, state->x, 3);
    }
    return state;
}

/* How far p lies from the path of steepest descent, integrated in tiny steps. */
static double off_the_descent(Vec p) {
    ModelSurface surface = model_surface(curved);
    double *x = AT(copysign(1e-3, p.x), 0.6);
    double gradient[SIZE];
    double nearest = INFINITY;
    for (int i = 0; i < 4000; i++) {
        evaluate(&surface.base, &(Point){x, 0, gradient}, 1, NULL);
        vector_add(3, x, -5e-4 / vector_norm(3, gradient), gradient);
        nearest = fmin(nearest, vec_norm(vec_sub(p, vec_at(x, 0))));
    }
    return nearest;
}

static void the_irc_is_the_path_of_steepest_descent(void **unused) {
    (void)unused;
    ModelSurface surface = model_surface(curved);
    g_autoptr(GArray) visited = g_array_new(FALSE, FALSE, sizeof(double));
    IrcOptions options = {
        .step_length = 0.1, .max_steps = 100, .first_fall = 1e-4, .rms_gradient = 1e-4};
    g_autoptr(Irc) state = run_irc(&surface, AT(0, 0.6), options, visited);
    assert_true(state->status == IRC_SMALL_GRADIENT && fabs(state->x[0] - 1) < 0.01 &&
                state->n_steps > 10);
    for (guint i = 0; i < visited->len / 3; i++)
        assert_true(off_the_descent(vec_at((double *)visited->data, (int)i)) < 0.01);
}

static void a_positive_definite_hessian_is_not_found_on_a_shoulder(void **unused) {
    (void)unused;
    ModelSurface surface = model_surface(shouldered);
    IrcOptions options = {
        .step_length = 0.1, .max_steps = 100, .first_fall = 1e-4, .rms_gradient = 1e-3};
    g_autoptr(Irc) plain = run_irc(&surface, AT(0, 0), options, NULL);
    options.positive_definite = true;
    g_autoptr(Irc) strict = run_irc(&surface, AT(0, 0), options, NULL);
    assert_true(plain->status == IRC_SMALL_GRADIENT && fabs(plain->x[0] - 1) < 0.3);
    assert_true(strict->status == IRC_SMALL_GRADIENT && fabs(strict->x[0] - 3) < 0.05);
}

static PathOptions path_options(PathMethod method) {
    static const Preset tight = {"tight", {2e-5, 2e-5, INFINITY, INFINITY}, INFINITY};
    return (PathOptions){.method = method,
                         .node = {.memory = 7,
                                  .preset = &tight,
                                  .max_cycles = 2000,
                                  .trust_start = 0.3,
                                  .trust_max = 0.3},
                         .n_inner = 15,
                         .beta = MAXFLUX_BETA};
}

static bool grown(const Path *path, int node) {
    return path->nodes[node].state != NULL;
}

static void a_string_grows_from_both_ends_onto_the_steepest_descent(void **unused) {
    (void)unused;
    ModelSurface surface = model_surface(curved);
    PathOptions options = path_options(PATH_GROWING_STRING);
    options.climb = true;
    g_autoptr(Path) path = path_new(N_ATOMS, AT(-1, 0), AT(1, 0), options.n_inner);
    Error error;
    while (path->status == MINIMUM_RUNNING) {
        assert_true(path_cycle(path, &surface.base, NULL, &options, &error));
        if (path->n_cycles == 3)
            assert_true(grown(path, 1) && grown(path, 15) && !grown(path, 8));
    }
    assert_true(path->status == MINIMUM_CONVERGED && path->climb == CLIMB_DONE);
    assert_true(fabs(path->nodes[path_top(path)].state->energy - 0.03) < 1e-6);
    for (int i = 1; i <= options.n_inner; i++)
        assert_true(off_the_descent(vec_at(path->nodes[i].state->x, 0)) < 0.03);
}

/* Between minima at x = -1 and 1: a broad hill of 0.02, and a narrow one of 0.03 at x = 0.59. */
static double two_hills(Vec p) {
    return 0.02 * exp(-pow((p.x + 0.5) / 0.2, 2)) + 0.03 * exp(-pow((p.x - 0.59) / 0.11, 2)) +
           0.2 * (p.y * p.y + p.z * p.z);
}

static double top_of_two_hills(PathMethod method, int n_inner, bool climb) {
    ModelSurface surface = model_surface(two_hills);
    PathOptions options = path_options(method);
    options.n_inner = n_inner;
    options.climb = climb;
    g_autoptr(Path) path = path_new(N_ATOMS, AT(-1, 0), AT(1, 0), options.n_inner);
    Error error;
    while (path->status == MINIMUM_RUNNING)
        assert_true(path_cycle(path, &surface.base, NULL, &options, &error));
    assert_int_equal(path->status, MINIMUM_CONVERGED);
    return path->nodes[path_top(path)].state->x[0];
}

static void a_lesser_peak_may_hide_the_highest_transition_state(void **unused) {
    (void)unused;
    for (PathMethod method = PATH_GROWING_STRING; method <= PATH_MAXFLUX; method++) {
        int n_hidden = 0; /* where the nodes fall differs with their number */
        for (int n_inner = 7; n_inner <= 10; n_inner++) {
            n_hidden += top_of_two_hills(method, n_inner, false) < 0;
            assert_true(fabs(top_of_two_hills(method, n_inner, true) - 0.59) < 1e-3);
        }
        assert_true(n_hidden > 0);
    }
}

static void no_sideways_move_lowers_the_flux_barrier_of_maxflux(void **unused) {
    (void)unused;
    ModelSurface surface = model_surface(curved);
    PathOptions options = path_options(PATH_MAXFLUX);
    g_autoptr(Path) path = path_new(N_ATOMS, AT(-1, 0), AT(1, 0), options.n_inner);
    g_autoptr(Metric) metric = metric_new(&surface.base);
    Error error;
    while (path->status == MINIMUM_RUNNING)
        assert_true(path_cycle(path, &surface.base, NULL, &options, &error));
    assert_int_equal(path->status, MINIMUM_CONVERGED);
    double least = path_flux_barrier(path, metric, options.beta);
    for (int trial = 0; trial < 2 * options.n_inner; trial++) {
        const Node *node = &path->nodes[1 + trial / 2];
        Minimum kept = *node->state;
        Vec along = vec_sub(vec_at(node[1].state->x, 0), vec_at(node[-1].state->x, 0));
        double side = (trial % 2 ? 0.003 : -0.003) / vec_norm(along);
        node->state->x = AT(kept.x[0] - side * along.y, kept.x[1] + side * along.x);
        node->state->energy = curved(vec_at(node->state->x, 0));
        assert_true(path_flux_barrier(path, metric, options.beta) > least);
        *node->state = kept;
    }
    /* At a finite temperature it cuts the corner, and so passes beside the transition state. */
    const Minimum *top = path->nodes[path_top(path)].state;
    assert_true(top->x[1] < 0.6 * (1 - top->x[0] * top->x[0]) - 0.005);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_hessian_method_solves_its_own_equations),
        cmocka_unit_test(a_dimer_turns_to_the_lowest_mode_from_gradients_alone),
        cmocka_unit_test(the_fit_believes_a_near_step_more_than_a_far_one),
        cmocka_unit_test(the_irc_is_the_path_of_steepest_descent),
        cmocka_unit_test(a_positive_definite_hessian_is_not_found_on_a_shoulder),
        cmocka_unit_test(a_string_grows_from_both_ends_onto_the_steepest_descent),
        cmocka_unit_test(a_lesser_peak_may_hide_the_highest_transition_state),
        cmocka_unit_test(no_sideways_move_lowers_the_flux_barrier_of_maxflux),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
