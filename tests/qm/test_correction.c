/* GFN2 with the learned difference to GFN1, for methanol among point charges. */
#include "support.h"

#include "chem/element.h"
#include "math/vector.h"
#include "qm/correction/corrected_engine.h"
#include "qm/correction/hyperparameters.h"
#include "qm/xtb/xtb.h"

enum { N = 6, M = 5, SIZE = 3 * (N + M), N_TRAINING = 12, N_TESTS = 20 };
static const int numbers[N] = {HYDROGEN, OXYGEN, HYDROGEN, HYDROGEN, CARBON, HYDROGEN};
static const double positions[N + M][3] = {{3.3, 1.7, 0.1},   {2.7, 0, 0},    {-0.7, 1.0, 1.7},
                                           {-0.7, 0.9, -1.7}, {0, 0, 0},      {-0.7, -1.9, 0},
                                           {4.5, 5.1, 0.3},   {4.3, -3, 1.2}, {5.3, -4.5, 1.6},
                                           {-5, 3, 2},        {1, 0, -9}};
static const PointCharges charges = {M, (const double[]){-0.8, 0.4, -0.8, 0.5, 1},
                                     (const int[]){OXYGEN, HYDROGEN, OXYGEN, CARBON, NITROGEN}};

typedef struct {
    GRand *random;
    QmCounts counts;
    QmEngine *lower, *upper, *corrected;
    QmState *lower_state, *upper_state, *state;
    Descriptor *descriptor;
    GPtrArray *observations;
    GaussianProcess *process;
} Fixture;

static double energy_of(const double *x, double *gradient, void *state) {
    QmPoint point = {.x = x, .gradient = gradient};
    assert_true(qm_evaluate(state, &point, 1, &(Error){0}));
    return point.energy;
}

static void shake(Fixture *f, double *x) {
    for (int i = 0; i < SIZE; i++)
        x[i] = positions[i / 3][i % 3] +
               g_rand_double_range(f->random, -1, 1) * (i < 3 * N ? 0.15 : 0.6);
}

static Difference difference_at(Fixture *f, const double *x, double *gradient) {
    double below[SIZE];
    double energy = energy_of(x, gradient, f->upper_state) - energy_of(x, below, f->lower_state);
    vector_add(SIZE, gradient, -1, below);
    return (Difference){x, energy, gradient};
}

static int set_up(void **state) {
    Fixture *f = *state = g_new0(Fixture, 1);
    QmMolecule molecule = {N, numbers, 0, 1};
    Error error;
    f->random = g_rand_new_with_seed(1);
    f->lower = xtb_engine_new(molecule, (XtbOptions){0}, &error);
    f->upper = xtb_engine_new(molecule, (XtbOptions){.gfn1 = true}, &error);
    f->lower_state = qm_state_new(f->lower, charges, &f->counts, *positions, &error);
    f->upper_state = qm_state_new(f->upper, charges, &f->counts, *positions, &error);
    f->descriptor = descriptor_new(molecule, charges);
    f->observations = g_ptr_array_new_with_free_func((GDestroyNotify)observation_free);
    for (int i = 0; i < N_TRAINING; i++) {
        double x[SIZE];
        double gradient[SIZE];
        shake(f, x);
        g_ptr_array_add(f->observations,
                        observation_new(f->descriptor, difference_at(f, x, gradient), &error));
    }
    Hyperparameters hyper = hyperparameters_fit(hyperparameters_typical(), f->observations);
    f->process = gaussian_process_new(hyper, f->observations, &error);
    f->corrected = corrected_engine_new(f->lower, f->upper, charges, f->process, NULL);
    f->state = qm_state_new(f->corrected, charges, &f->counts, *positions, &error);
    return 0;
}

static int tear_down(void **state) {
    Fixture *f = *state;
    qm_state_free(f->state);
    qm_state_free(f->lower_state);
    qm_state_free(f->upper_state);
    qm_engine_free(f->corrected);
    qm_engine_free(f->lower);
    qm_engine_free(f->upper);
    gaussian_process_free(f->process);
    g_ptr_array_unref(f->observations);
    descriptor_free(f->descriptor);
    g_rand_free(f->random);
    g_free(f);
    return 0;
}

static double squares(int n, const double *a, const double *b) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += pow(a[i] - b[i], 2);
    return sum;
}

static void it_predicts_fresh_geometries_and_knows_how_well(void **state) {
    Fixture *f = *state;
    double before[2] = {0, 0}; /* on the atoms, and on the charges */
    double after[2] = {0, 0};
    double energy = 0;
    double claimed = 0;
    for (int i = 0; i < N_TESTS; i++) {
        double x[SIZE];
        double g[3][SIZE];
        shake(f, x);
        energy_of(x, g[0], f->lower_state);
        energy += pow(energy_of(x, g[1], f->state) - energy_of(x, g[2], f->upper_state), 2);
        descriptor_place(f->descriptor, x);
        claimed += pow(gaussian_process_uncertainty(f->process, f->descriptor->features), 2);
        for (int part = 0; part < 2; part++) {
            int first = part ? 3 * N : 0;
            before[part] += squares(part ? 3 * M : 3 * N, g[0] + first, g[2] + first);
            after[part] += squares(part ? 3 * M : 3 * N, g[1] + first, g[2] + first);
        }
    }
    assert_true(sqrt(after[0] / before[0]) < 0.3);
    assert_true(sqrt(after[1] / before[1]) < 0.15);
    assert_true(sqrt(energy / (double)N_TESTS) < 5e-4);
    assert_true(energy < 9 * claimed && claimed < 9 * energy);
}

static void the_gradient_is_that_of_the_energy(void **state) {
    Fixture *f = *state;
    double x[SIZE];
    shake(f, x);
    assert_true(gradient_error(energy_of, f->state, N + M, x, 1e-3) < 2e-6);
}

static void a_rigid_motion_changes_nothing(void **state) {
    Fixture *f = *state;
    double x[SIZE];
    double moved[SIZE];
    double gradient[SIZE];
    shake(f, x);
    for (int i = 0; i < N + M; i++) {
        Vec v = vec_at(x, i);
        vec_put(moved, i, (Vec){0.6 * v.y + 0.8 * v.z + 7, 0.6 * v.z - 0.8 * v.y, v.x - 3});
    }
    assert_true(fabs(energy_of(x, gradient, f->state) - energy_of(moved, gradient, f->state)) <
                1e-8);
}

static void at_its_anchor_it_is_the_upper_level(void **state) {
    Fixture *f = *state;
    double x[SIZE];
    double g[2][SIZE];
    shake(f, x);
    Difference anchor = difference_at(f, x, g[0]);
    g_autoptr(QmEngine) engine =
        corrected_engine_new(f->lower, f->upper, charges, f->process, &anchor);
    g_autoptr(QmState) anchored = qm_state_new(engine, charges, &f->counts, x, &(Error){0});
    assert_true(fabs(energy_of(x, g[0], anchored) - energy_of(x, g[1], f->upper_state)) < 1e-8);
    assert_true(largest_difference(g[0], g[1], SIZE) < 5e-6);
    assert_true(gradient_error(energy_of, anchored, N + M, *positions, 1e-3) < 2e-6);
}

/* By the atoms' coordinates, and then by all the charges'. */
static double hessian_entry(const QmHessian *h, int row, int column) {
    int i = MIN(row, column) - 3 * N;
    int j = MAX(row, column) - 3 * N;
    if (j < 0)
        return h->atoms[row * 3 * N + column];
    if (i < 0)
        return h->coupling[(i + 3 * N) * 3 * M + j];
    double sum = i / 3 == j / 3 ? h->diagonal[3 * i + j % 3] : 0;
    for (int k = 0; k < h->rank; k++)
        sum += h->left[k * 3 * M + i] * h->right[k * 3 * M + j];
    return sum;
}

static void the_hessian_is_that_of_the_gradient(void **state) {
    Fixture *f = *state;
    const double step = 5e-3;
    double x[SIZE];
    shake(f, x);
    g_auto(QmHessian) hessian = {x, M, .charges = (const int[]){0, 1, 2, 3, 4}};
    assert_true(qm_hessian(f->state, &hessian, &(Error){0}));
    for (int row = 0; row < SIZE; row++) {
        double g[2][SIZE];
        for (int side = 0; side < 2; side++) {
            g_autofree double *moved = vector_copy(SIZE, x);
            moved[row] += side ? step : -step;
            energy_of(moved, g[side], f->state);
        }
        for (int column = 0; column < SIZE; column++) {
            double expected = (g[1][column] - g[0][column]) / (2 * step);
            double limit = MAX(row, column) < 3 * N ? 2e-4 : 5e-6;
            assert_true(fabs(hessian_entry(&hessian, row, column) - expected) < limit);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_predicts_fresh_geometries_and_knows_how_well),
        cmocka_unit_test(the_gradient_is_that_of_the_energy),
        cmocka_unit_test(a_rigid_motion_changes_nothing),
        cmocka_unit_test(at_its_anchor_it_is_the_upper_level),
        cmocka_unit_test(the_hessian_is_that_of_the_gradient)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
