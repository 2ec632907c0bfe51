#include "support.h"

#include "chem/extra_points.h"
#include "mm/force_field.h"

#include <omp.h>
#include <string.h>

enum { COULOMB_TERM = N_TERM_KINDS, INDUCTION_TERM, LENNARD_JONES_TERM, N_ALL_TERMS, NO_TERM };

static double exact_surface(const double *x, double *gradient, void *field) {
    return force_field_evaluate(field, x, gradient);
}

/* Makes ions of the first two types. */
static void add_induction(Topology *topology) {
    int n = topology->n_types;
    topology->lj_c = g_new0(double, (size_t)n *(size_t)n);
    for (int ion = 0; ion < 2; ion++)
        for (int other = ion; other < n; other++)
            topology->lj_c[ion * n + other] = topology->lj_c[other * n + ion] = 3 + ion + other;
}

/* Makes an extra point of every seventh atom, with each kind of frame in turn. */
static void add_extra_points(Topology *topology) {
    topology->names->extra_points = g_array_new(FALSE, FALSE, sizeof(ExtraPoint));
    for (int atom = 6; atom < topology->n_atoms; atom += 7) {
        Axes axes = (Axes)(atom / 7 % 4);
        ExtraPoint point = {atom,
                            3 + atom / 28 % 2,
                            {atom - 2, atom - 3, atom - 1, atom - 6},
                            axes,
                            {{1, 0.2, 0.1}, {-0.1, 0.9, 0.6}},
                            {0.3, 0.2, 0.1}};
        point.place = vec_scale(axes == AXES_PLAIN ? 0.3 : 2, point.place);
        Term tether = {.atoms = {atom, atom - 2}, .harmonic = {0.2, 0.5}};
        topology->names->atoms[atom].number = 0;
        g_array_append_val(topology->names->extra_points, point);
        g_array_append_val(topology->terms[TERM_TETHER], tether);
    }
}

static void keep_only(Topology *topology, int term, bool with_pairs) {
    size_t n_types = (size_t)topology->n_types;
    if (term == TERM_TETHER)
        add_extra_points(topology);
    if (term == INDUCTION_TERM || with_pairs)
        add_induction(topology);
    for (int kind = 0; kind < N_TERM_KINDS; kind++)
        if (kind != term)
            g_array_set_size(topology->terms[kind], 0);
    if (term != COULOMB_TERM && !with_pairs)
        memset(topology->charge, 0, (size_t)topology->n_atoms * sizeof(double));
    if (term != LENNARD_JONES_TERM && !with_pairs) {
        memset(topology->lj_a, 0, n_types * n_types * sizeof(double));
        memset(topology->lj_b, 0, n_types * n_types * sizeof(double));
    }
}

static bool *random_mask(int n, double share, guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    bool *mask = g_new(bool, n);
    for (int i = 0; i < n; i++)
        mask[i] = g_rand_double(random) < share;
    return mask;
}

static double evaluate(ForceFieldOptions options, double *gradient) {
    g_autoptr(ForceField) field = force_field_new(&options);
    return force_field_evaluate(field, options.topology->names->x, gradient);
}

static void each_term_matches_finite_differences(void **state) {
    (void)state;
    enum { N = 23 };
    for (guint32 seed = 1; seed <= 5; seed++)
        for (int term = 0; term < N_ALL_TERMS; term++) {
            g_autoptr(Topology) topology = random_topology(N, seed);
            keep_only(topology, term, false);
            g_autoptr(ForceField) field =
                force_field_new(&(ForceFieldOptions){.topology = topology});
            double gradient[3 * N];
            double zero[3 * N] = {0};
            force_field_evaluate(field, topology->names->x, gradient);
            double scale = largest_difference(gradient, zero, G_N_ELEMENTS(zero));
            assert_true(scale > 1e-5);
            assert_true(gradient_error(exact_surface, field, N, topology->names->x, 1e-6) <
                        1e-6 * scale);
        }
}

/* Against central differences of the gradient, relative to the largest element. The slots run
 * backwards over the atoms of `wanted`. */
static double hessian_error(ForceFieldOptions options, const bool *wanted) {
    const double step = 1e-6;
    int n_atoms = options.topology->n_atoms;
    double *x = options.topology->names->x;
    g_autofree int *slot = g_new0(int, n_atoms);
    size_t n = 0;
    for (int atom = n_atoms - 1; atom >= 0; atom--) {
        slot[atom] = !wanted || wanted[atom] ? (int)(n / 3) : -1;
        n += slot[atom] < 0 ? 0 : 3;
    }
    g_autoptr(ForceField) field = force_field_new(&options);
    g_autofree double *gradient = g_new(double, 3 * (size_t)n_atoms);
    g_autofree double *differences = g_new0(double, n *n);
    for (int i = 0; i < 3 * n_atoms; i++)
        for (int sign = -1; sign <= 1 && slot[i / 3] >= 0; sign += 2) {
            double *row = differences + (size_t)(3 * slot[i / 3] + i % 3) * n;
            double kept = x[i];
            x[i] += sign * step;
            force_field_evaluate(field, x, gradient);
            x[i] = kept;
            for (int atom = 0; atom < n_atoms; atom++)
                if (slot[atom] >= 0)
                    vec_accumulate(row, slot[atom], sign / (2 * step), vec_at(gradient, atom));
        }
    g_autofree double *hessian = g_new0(double, n *n);
    double scale = largest_difference(hessian, differences, n * n);
    force_field_add_hessian(field, x, slot, n, hessian);
    return largest_difference(hessian, differences, n * n) / scale;
}

static void each_hessian_matches_finite_differences(void **state) {
    (void)state;
    for (guint32 seed = 1; seed <= 5; seed++)
        for (int term = 0; term < N_ALL_TERMS; term++) {
            g_autoptr(Topology) topology = random_topology(23, seed);
            keep_only(topology, term, false);
            assert_true(hessian_error((ForceFieldOptions){.topology = topology}, NULL) < 1e-6);
        }
}

static void the_hessian_follows_the_masks(void **state) {
    (void)state;
    enum { N = 70 };
    for (guint32 seed = 1; seed <= 4; seed++) {
        g_autoptr(Topology) topology = random_topology(N, seed);
        g_autofree bool *only = random_mask(N, 0.9, 10 + seed);
        g_autofree bool *omitted = random_mask(N, 0.6, 20 + seed);
        g_autofree bool *movable = random_mask(N, 0.7, 30 + seed);
        g_autofree bool *wanted = random_mask(N, 0.4, 30 + seed);
        ForceFieldOptions options = {topology, only, omitted, movable, .without_cmap = seed % 2};
        assert_true(hessian_error(options, wanted) < 1e-7);
    }
}

static void extra_points_follow_their_parents(void **state) {
    (void)state;
    enum { N = 56 };
    for (guint32 seed = 1; seed <= 4; seed++) {
        g_autoptr(Topology) topology = random_topology(N, seed);
        add_extra_points(topology);
        add_induction(topology);
        g_autofree bool *movable = random_mask(N, 0.6, 30 + seed);
        ForceFieldOptions options = {.topology = topology};
        g_autoptr(ForceField) field = force_field_new(&options);
        double whole[3 * N];
        double part[3 * N];
        assert_true(gradient_error(exact_surface, field, N, topology->names->x, 1e-6) < 1e-6);
        double energy = evaluate(options, whole);
        options.movable = movable;
        assert_true(fabs(evaluate(options, part) - energy) < 1e-10);
        for (int i = 0; i < 3 * N; i++)
            assert_true(fabs(part[i] - (movable[i / 3] ? whole[i] : 0)) < 1e-10);
        assert_true(hessian_error(options, movable) < 1e-7);
    }
}

static void a_straight_angle_has_a_hessian(void **state) {
    (void)state;
    static const double offsets[] = {0, 1e-12, 3e-8, 1e-5, 1e-2};
    g_autoptr(Topology) topology = random_topology(3, 1);
    keep_only(topology, TERM_ANGLE, false);
    g_array_index(topology->terms[TERM_ANGLE], Term, 0).harmonic.rest = G_PI;
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++) {
        memcpy(topology->names->x, (double[]){-1, -2, -2, 0, 0, offsets[i], 0.5, 1, 1},
               9 * sizeof(double));
        assert_true(hessian_error((ForceFieldOptions){.topology = topology}, NULL) < 1e-6);
    }
}

static double plain_pair_sum(const Topology *topology, const bool *omitted, const bool *movable,
                             double *gradient) {
    double energy = 0;
    for (int i = 0; i < topology->n_atoms; i++)
        for (int j = 0; j < i; j++) {
            if (graph_joins(topology->excluded, i, j) || (omitted[i] && omitted[j]))
                continue;
            Vec d[2];
            double r = geometry_stretch(topology->names->x, (int[]){i, j}, d);
            double qq = COULOMB * topology->charge[i] * topology->charge[j];
            double a = topology->lj_a[topology->type[i] * topology->n_types + topology->type[j]];
            double b = topology->lj_b[topology->type[i] * topology->n_types + topology->type[j]];
            double c = topology->lj_c[topology->type[i] * topology->n_types + topology->type[j]];
            double slope =
                -qq / (r * r) - 12 * a / pow(r, 13) + 6 * b / pow(r, 7) + 4 * c / pow(r, 5);
            energy += qq / r + a / pow(r, 12) - b / pow(r, 6) - c / pow(r, 4);
            vec_accumulate(gradient, i, movable[i] * slope, d[0]);
            vec_accumulate(gradient, j, movable[j] * slope, d[1]);
        }
    return energy;
}

static void every_kernel_matches_a_plain_sum(void **state) {
    (void)state;
    static const int sizes[] = {1, 2, 7, 8, 9, 16, 17, 61, 300};
    for (guint32 i = 0; i < 3 * G_N_ELEMENTS(sizes); i++) {
        int n = sizes[i / 3];
        g_autoptr(Topology) topology = random_topology(n, i);
        keep_only(topology, NO_TERM, true);
        g_autofree bool *omitted = random_mask(n, 0.2, 100 + i);
        g_autofree bool *movable = random_mask(n, i % 3 / 2.0, 200 + i);
        g_autofree double *expected = g_new0(double, 3 * (size_t)n);
        g_autofree double *gradient = g_new0(double, 3 * (size_t)n);
        double energy = plain_pair_sum(topology, omitted, movable, expected);
        for (InstructionSet set = instruction_set(); set < N_INSTRUCTION_SETS; set++) {
            ForceFieldOptions options = {.topology = topology,
                                         .omitted = omitted,
                                         .movable = movable,
                                         .kernel = kernel_for(set)};
            assert_true(fabs(evaluate(options, gradient) - energy) < 1e-12);
            assert_true(largest_difference(gradient, expected, 3 * (size_t)n) < 1e-13);
        }
    }
}

static void model_and_rest_add_up_to_the_whole(void **state) {
    (void)state;
    enum { N = 60 };
    g_autoptr(Topology) topology = random_topology(N, 7);
    g_autofree bool *model = random_mask(N, 0.7, 8);
    double gradient[3 * N];
    double whole = evaluate((ForceFieldOptions){.topology = topology}, gradient);
    double inside = evaluate((ForceFieldOptions){.topology = topology, .only = model}, gradient);
    double rest = evaluate((ForceFieldOptions){.topology = topology, .omitted = model}, gradient);
    assert_true(fabs(inside) > 1e-3 && fabs(whole - inside - rest) < 1e-12);
}

static void threads_do_not_change_a_bit(void **state) {
    (void)state;
    enum { N = 340 };
    g_autoptr(Topology) topology = random_topology(N, 3);
    double gradients[2][3 * N];
    omp_set_num_threads(3);
    double alone =
        evaluate((ForceFieldOptions){.topology = topology, .max_threads = 1}, gradients[0]);
    assert_true(alone == evaluate((ForceFieldOptions){.topology = topology}, gradients[1]));
    assert_memory_equal(gradients[0], gradients[1], sizeof gradients[0]);
}

static void moving_a_frozen_atom_is_noticed(void **state) {
    (void)state;
    enum { N = 80 };
    g_autoptr(Topology) topology = random_topology(N, 4);
    g_autofree bool *movable = random_mask(N, 0.3, 5);
    double gradient[3 * N];
    movable[0] = false;
    g_autoptr(ForceField) field =
        force_field_new(&(ForceFieldOptions){.topology = topology, .movable = movable});
    force_field_exact(field, topology->names->x, gradient);
    topology->names->x[0] += 0.3;
    double expected = evaluate((ForceFieldOptions){.topology = topology}, gradient);
    assert_true(fabs(force_field_approximate(field, topology->names->x, gradient) - expected) <
                1e-12);
    assert_true(fabs(force_field_evaluate(field, topology->names->x, gradient) - expected) < 1e-12);
}

static void the_far_field_is_exact_to_second_order(void **state) {
    (void)state;
    enum { N = 340, N_MOVABLE = 20 };
    g_autoptr(Topology) topology = random_topology(N, 6);
    bool movable[N] = {0};
    memset(movable, true, N_MOVABLE);
    g_autoptr(ForceField) field =
        force_field_new(&(ForceFieldOptions){.topology = topology, .movable = movable});
    double *x = topology->names->x;
    double exact[3 * N];
    double approximate[3 * N];
    double errors[3];
    force_field_exact(field, x, exact);
    for (int step = 0; step < 3; step++) {
        force_field_evaluate(field, x, exact);
        force_field_approximate(field, x, approximate);
        errors[step] = largest_difference(exact, approximate, G_N_ELEMENTS(approximate));
        for (int i = 0; i < 3 * N_MOVABLE; i++)
            x[i] += 0.1 * sin(i);
    }
    assert_true(errors[0] < 1e-14 && errors[1] > 1e-12 && errors[1] < 1e-5);
    assert_double_equal(errors[2] / errors[1], 4, 0.3);
}

static double sum_of_ranges(ForceField *field, int n_atoms, const double *x, double *gradient) {
    g_autofree double *slow = g_new(double, 3 * (size_t)n_atoms);
    force_field_divide(field, PAIRS_SHORT_RANGE, x);
    double energy = force_field_group(field, PAIRS_SHORT_RANGE, x, gradient) +
                    force_field_group(field, PAIRS_LONG_RANGE, x, slow);
    for (int i = 0; i < 3 * n_atoms; i++)
        gradient[i] += slow[i];
    return energy;
}

/* The small systems lie within the short range, and so keep all their Lennard-Jones terms. */
static void the_two_ranges_add_up_to_the_whole(void **state) {
    (void)state;
    static const int sizes[] = {2, 9, 17, 300, 1500};
    for (guint32 i = 0; i < 2 * G_N_ELEMENTS(sizes); i++) {
        int n = sizes[i / 2];
        g_autoptr(Topology) topology = random_topology(n, i);
        if (n > 17)
            keep_only(topology, COULOMB_TERM, false);
        g_autofree bool *movable = random_mask(n, i % 2 ? 1 : 0.6, 200 + i);
        g_autofree double *expected = g_new(double, 3 * (size_t)n);
        g_autofree double *gradient = g_new(double, 3 * (size_t)n);
        g_autoptr(ForceField) field =
            force_field_new(&(ForceFieldOptions){.topology = topology, .movable = movable});
        double energy = force_field_evaluate(field, topology->names->x, expected);
        assert_double_equal(sum_of_ranges(field, n, topology->names->x, gradient), energy,
                            1e-6 * n);
        assert_true(largest_difference(gradient, expected, 3 * (size_t)n) < 5e-6);
    }
}

/* For two unit charges. Its force falls to zero with their distance, and is nowhere large. */
static void the_long_range_is_smooth(void **state) {
    (void)state;
    g_autoptr(Topology) topology = random_topology(40, 1);
    keep_only(topology, NO_TERM, false);
    topology->charge[0] = topology->charge[39] = 1;
    g_autoptr(ForceField) field = force_field_new(&(ForceFieldOptions){.topology = topology});
    double *x = topology->names->x;
    double gradient[3 * 40];
    double before[2] = {0}; /* the energy and its slope */
    for (int step = 1; step < 100; step++) {
        vec_put(x, 39, vec_add(vec_at(x, 0), (Vec){0.25 * step, 0, 0}));
        force_field_divide(field, PAIRS_SHORT_RANGE, x);
        double energy = force_field_group(field, PAIRS_LONG_RANGE, x, gradient);
        double slope = gradient[3 * 39];
        assert_true(slope < 0 && fabs(slope) < 1.3 / (SPLIT_RADIUS * SPLIT_RADIUS));
        if (step > 1)
            assert_double_equal(energy - before[0], 0.25 * (slope + before[1]) / 2, 5e-5);
        before[0] = energy;
        before[1] = slope;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_term_matches_finite_differences),
        cmocka_unit_test(each_hessian_matches_finite_differences),
        cmocka_unit_test(the_hessian_follows_the_masks),
        cmocka_unit_test(extra_points_follow_their_parents),
        cmocka_unit_test(a_straight_angle_has_a_hessian),
        cmocka_unit_test(every_kernel_matches_a_plain_sum),
        cmocka_unit_test(model_and_rest_add_up_to_the_whole),
        cmocka_unit_test(threads_do_not_change_a_bit),
        cmocka_unit_test(moving_a_frozen_atom_is_noticed),
        cmocka_unit_test(the_far_field_is_exact_to_second_order),
        cmocka_unit_test(the_two_ranges_add_up_to_the_whole),
        cmocka_unit_test(the_long_range_is_smooth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
