#include "support.h"

#include "chem/element.h"
#include "chem/primitive.h"
#include "math/vector.h"
#include "opt/microiteration.h"
#include "opt/minimum.h"

#include <string.h>

enum { N = 6, DIMENSION = 3 * N };
static const bool everything[N] = {true, true, true, true, true, true};
static const int carbons[N] = {CARBON, CARBON, CARBON, CARBON, CARBON, CARBON};
static const double start[DIMENSION] = {2.2, 0.2,  0,   -2,  0, 0.3, 0.1, 2.3,  0,
                                        0,   -1.8, 0.2, 0.3, 0, 2.1, 0,   -0.2, -2.4};

/* A Lennard-Jones cluster with a well of 0.02 hartree at 2.9 bohr. */
#define WELL 0.02

static bool evaluate_cluster(Potential *self, Point *points, size_t n_points, Error *error) {
    (void)self, (void)error;
    for (Point *point = points; point < points + n_points; point++) {
        point->energy = 0;
        memset(point->gradient, 0, sizeof start);
        for (int pair = 0; pair < N * N; pair++) {
            int atoms[] = {pair / N, pair % N};
            Vec d[2];
            if (atoms[0] <= atoms[1])
                continue;
            double r = geometry_stretch(point->x, atoms, d);
            double u = pow(2.9 / r, 6);
            point->energy += WELL * u * (u - 2);
            for (int end = 0; end < 2; end++)
                vec_accumulate(point->gradient, atoms[end], 12 * WELL * u * (1 - u) / r, d[end]);
        }
    }
    return true;
}

static const PotentialOps cluster_ops = {.evaluate = evaluate_cluster};
static Potential cluster = {&cluster_ops, N, carbons, everything, everything, 0};

static MinimumOptions options_for(MinimumMethod method, Update update, Coordinates coordinates) {
    return (MinimumOptions){.method = method,
                            .update = update,
                            .memory = 7,
                            .coordinates = coordinates,
                            .preset = preset_by_name("gau_tight"),
                            .max_cycles = 200,
                            .trust_start = 0.3,
                            .trust_min = 1e-4,
                            .trust_max = 0.3,
                            .min_step = 1e-8};
}

static void run(Minimum *state, const MinimumOptions *options, int until_cycle) {
    Error error;
    while (state->status == MINIMUM_RUNNING && state->n_cycles < until_cycle)
        assert_true(minimum_cycle(state, &cluster, options, &error));
}

static void every_method_finds_the_octahedron(void **unused) {
    (void)unused;
    for (int variant = 0; variant < 12; variant++) {
        MinimumOptions options =
            options_for(variant < 4 ? MINIMISE_LBFGS : MINIMISE_RFO,
                        variant < 8 ? UPDATE_BFGS : UPDATE_BOFILL, (Coordinates)(variant % 4));
        g_autoptr(Minimum) state = minimum_new(N, start);
        run(state, &options, G_MAXINT);
        assert_int_equal(state->status, MINIMUM_CONVERGED);
        assert_true(fabs(state->energy / WELL + 12.712062) <
                    1e-6); /* the known minimum of six atoms */
    }
}

static void a_stalled_search_has_converged_only_if_its_forces_have(void **unused) {
    (void)unused;
    for (int forces_can = 0; forces_can < 2; forces_can++) {
        double force = forces_can ? 1e-5 : 1e-30;
        MinimumOptions options = options_for(MINIMISE_LBFGS, UPDATE_BFGS, COORDINATES_REDUNDANT);
        options.preset = &(Preset){"own", {force, force, 0, 0}, INFINITY};
        options.min_step = 0;
        g_autoptr(Minimum) state = minimum_new(N, start);
        run(state, &options, G_MAXINT);
        assert_int_equal(state->status, forces_can ? MINIMUM_CONVERGED : MINIMUM_STALLED);
    }
}

static void archive_state(Archive *archive, void *state) {
    minimum_archive(archive, &cluster, state);
}

static void a_saved_search_resumes_to_the_same_bits(void **unused) {
    (void)unused;
    MinimumOptions options = options_for(MINIMISE_LBFGS, UPDATE_BFGS, COORDINATES_REDUNDANT);
    g_autoptr(GString) bytes = g_string_new("");
    g_autoptr(Minimum) straight = minimum_new(N, start);
    g_autoptr(Minimum) resumed = minimum_new(N, start);
    run(straight, &options, 3);
    archive_state(&(Archive){.bytes = bytes}, straight);
    archive_state(&(Archive){.bytes = bytes, .reading = true}, resumed);
    run(straight, &options, G_MAXINT);
    run(resumed, &options, G_MAXINT);
    assert_true(straight->n_cycles > 5);
    assert_int_equal(resumed->n_cycles, straight->n_cycles);
    assert_memory_equal(resumed->x, straight->x, sizeof start);
    Archive cut = {.bytes = g_string_truncate(bytes, bytes->len - 1), .reading = true};
    archive_state(&cut, resumed);
    assert_true(cut.broken);
}

static void rejecting_uphill_steps_never_raises_the_energy(void **unused) {
    (void)unused;
    double rise[2] = {0, 0};
    for (int reject = 0; reject < 2; reject++) {
        MinimumOptions options = options_for(MINIMISE_LBFGS, UPDATE_BFGS, COORDINATES_REDUNDANT);
        options.trust_start = options.trust_max = 2;
        options.reject_uphill = reject;
        double swollen[DIMENSION];
        for (int i = 0; i < DIMENSION; i++)
            swollen[i] = 1.5 * start[i];
        g_autoptr(Minimum) state = minimum_new(N, swollen);
        run(state, &options, G_MAXINT);
        assert_int_equal(state->status, MINIMUM_CONVERGED);
        for (guint i = 1; i < state->energies->len; i++)
            rise[reject] = fmax(rise[reject], g_array_index(state->energies, double, i) -
                                                  g_array_index(state->energies, double, i - 1));
    }
    assert_true(rise[0] > 1e-5 && rise[1] < 1e-7);
}

static GArray *some_primitives(void) {
    GArray *primitives = g_array_new(FALSE, FALSE, sizeof(Primitive));
    primitives_add_stretch(primitives, (int[]){0, 5}, 0.4);
    primitives_add_stretch(primitives, (int[]){0, 2}, 0.3);
    primitives_add_stretch(primitives, (int[]){2, 4}, 0.3);
    primitives_add_bend(primitives, start, (int[]){0, 2, 4}, 0.2);
    primitives_add_torsion(primitives, start, (int[]){0, 2, 4, 1}, 0.05);
    g_array_append_vals(primitives, &(Primitive){PRIMITIVE_STRAIGHT_Y, {3, 1, 2}, 0.1}, 1);
    assert_int_equal(primitives->len, 6);
    return primitives;
}

static const double diagonal[N] = {0.02, 0.03, 0.04, 0.05, 0.06, 0.07};

/* (B' K B + diagonal) v, the slow way. */
static void apply_primitives(const GArray *primitives, const double *v, double *out) {
    for (int i = 0; i < DIMENSION; i++)
        out[i] = diagonal[i / 3] * v[i];
    for (guint s = 0; s < primitives->len; s++) {
        const Primitive *primitive = &g_array_index(primitives, Primitive, s);
        Vec d[4];
        double strain = 0;
        primitive_value(primitive, start, d);
        for (int i = 0; i < primitive_n_atoms(primitive); i++)
            strain += vec_dot(d[i], vec_at(v, primitive->atoms[i]));
        for (int i = 0; i < primitive_n_atoms(primitive); i++)
            vec_accumulate(out, primitive->atoms[i], primitive->k * strain, d[i]);
    }
}

/* Newton's step solves H s = -g; the rational-function step solves (H - g.s) s = -g. */
static void steps_solve_their_defining_equations(void **unused) {
    (void)unused;
    g_autoptr(AtomSet) set = atom_set_new(N, everything, everything);
    g_autoptr(GArray) primitives = some_primitives();
    double gradient[DIMENSION];
    for (int i = 0; i < DIMENSION; i++)
        gradient[i] = 0.01 * sin(i);
    for (int rational = 0; rational < 2; rational++) {
        MicroiterationOptions options = {
            .potential = &cluster,
            .model = {{COORDINATES_CARTESIAN, N, set, primitives, diagonal, start},
                      UPDATE_BFGS,
                      gradient,
                      NULL,
                      0},
            .rational = rational,
            .trust = 100,
            .force_limit = 1e-11,
            .max_micro_steps = 1000};
        double step[DIMENSION];
        double residual[DIMENSION];
        microiterate(&options, step);
        vector_add(DIMENSION, step, -1, start);
        apply_primitives(primitives, step, residual);
        vector_add(DIMENSION, residual, -rational * vector_dot(DIMENSION, gradient, step), step);
        vector_add(DIMENSION, residual, 1, gradient);
        assert_true(vector_largest(DIMENSION, residual) < 1e-9);
        options.trust = 0.01;
        assert_true(microiterate(&options, step).step_length <= 0.01);
    }
}

static double model_surface(const double *x, double *gradient, void *model) {
    memset(gradient, 0, sizeof start);
    return quadratic_evaluate(model, x, gradient);
}

static void the_model_is_consistent_and_obeys_the_secant_condition(void **unused) {
    (void)unused;
    g_autoptr(AtomSet) set = atom_set_new(N, everything, everything);
    g_autoptr(GArray) primitives = some_primitives();
    double x[2][DIMENSION];
    double gradients[2][DIMENSION];
    double predicted[DIMENSION];
    Sample samples[] = {{x[0], gradients[0], false}, {x[1], gradients[1], false}};
    for (int i = 0; i < 2 * DIMENSION; i++)
        x[i / DIMENSION][i % DIMENSION] =
            start[i % DIMENSION] + (i < DIMENSION ? 0.002 * cos(i) : 0);
    for (int i = 0; i < 2; i++)
        potential_surface(x[i], gradients[i], &cluster);
    for (int variant = 0; variant < 8; variant++) {
        Coordinates coordinates = (Coordinates)(variant / 2);
        Quadratic *model =
            quadratic_new(&(QuadraticOptions){{coordinates, N, set, primitives, diagonal, start},
                                              (Update)(variant % 2),
                                              gradients[1],
                                              samples,
                                              2});
        assert_true(gradient_error(model_surface, model, N, x[0], 1e-5) < 1e-9);
        double far[DIMENSION];
        for (int i = 0; i < DIMENSION; i++)
            far[i] = start[i] + 0.5 * sin(3 * i);
        assert_true(gradient_error(model_surface, model, N, far, 1e-5) < 1e-8);
        model_surface(x[1], predicted, model);
        assert_true(largest_difference(predicted, gradients[1], DIMENSION) < 1e-14);
        model_surface(x[0], predicted, model);
        assert_true(largest_difference(predicted, gradients[0], DIMENSION) <
                    (coordinates == COORDINATES_CARTESIAN ? 1e-14 : 1e-5));
        quadratic_free(model);
    }
}

/* With only 60 steps, a region of 220 atoms takes eight times as many cycles. */
static void the_memory_grows_with_the_core(void **state) {
    (void)state;
    enum { MANY = 500 };
    static const int cases[][3] = {
        {24, true, 60}, {220, true, 220}, {220, false, 60}, {MANY, true, 400}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        bool movable[MANY];
        bool core[MANY];
        double x[3 * MANY] = {0};
        for (int atom = 0; atom < MANY; atom++) {
            movable[atom] = true;
            core[atom] = atom < cases[i][0];
        }
        Potential potential = {.n_atoms = MANY, .movable = movable, .core = core};
        g_autoptr(LocalModel) local = local_model_new(&potential, false, COORDINATES_CARTESIAN);
        g_autoptr(Minimum) minimum = minimum_new(MANY, x);
        MinimumOptions options = {.memory = 60, .memory_grows = cases[i][1]};
        for (int step = 0; step < MANY; step++)
            minimum_add_sample(minimum, local, &options, (Sample){0});
        assert_int_equal(minimum->samples->len - 1, cases[i][2]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_memory_grows_with_the_core),
        cmocka_unit_test(every_method_finds_the_octahedron),
        cmocka_unit_test(a_stalled_search_has_converged_only_if_its_forces_have),
        cmocka_unit_test(a_saved_search_resumes_to_the_same_bits),
        cmocka_unit_test(rejecting_uphill_steps_never_raises_the_energy),
        cmocka_unit_test(steps_solve_their_defining_equations),
        cmocka_unit_test(the_model_is_consistent_and_obeys_the_secant_condition),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
