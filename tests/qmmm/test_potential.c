#include "support.h"

#include "chem/element.h"
#include "qm/xtb/xtb.h"
#include "qmmm/oniom.h"
#include "qmmm/restraints.h"

#include <string.h>

/* The model is a CH2OH group, which its link atom makes methanol; two MM carbons follow. */
enum { N = 7, N_MODEL = 5, DIMENSION = 3 * N };
static const int numbers[N] = {HYDROGEN, OXYGEN, HYDROGEN, HYDROGEN, CARBON, CARBON, CARBON};
static const double positions[DIMENSION] = {3.3, 1.7,  0.1,  2.7, 0,    0,    -0.7,
                                            1.0, 1.7,  -0.7, 0.9, -1.7, 0,    0,
                                            0,   -1.0, -2.7, 0.1, -3.9, -3.0, 0.6};
static const bool everything[N] = {true, true, true, true, true, true, true};

typedef struct {
    Topology *topology;
    QmRegion *model;
    QmCounts counts;
    QmEngine *engine;
    Potential *potential;
} Fixture;

static void set_up(Fixture *f, LinkMethod method, int max_iterations) {
    bool in_qm[N] = {0};
    double model_x[3 * (N_MODEL + 1)];
    Error error;
    memset(in_qm, true, N_MODEL);
    *f = (Fixture){.topology = random_topology(N, 1)};
    for (int i = 0; i < N; i++)
        f->topology->names->atoms[i].number = numbers[i];
    f->model = qm_region_new(f->topology->names, f->topology, in_qm, method, &error);
    assert_int_equal(f->model->n_links, 1);
    qm_region_place(f->model, positions, model_x);
    f->engine = xtb_engine_new((QmMolecule){N_MODEL + 1, f->model->numbers, 0, 1},
                               (XtbOptions){.max_iterations = max_iterations}, &error);
    OniomOptions options = {N,        numbers, everything,         f->topology,
                            f->model, false,   .max_mm_threads = 1};
    f->potential = oniom_new(
        &options, qm_state_new(f->engine, (PointCharges){0}, &f->counts, model_x, &error));
}

static void tear_down(Fixture *f) {
    potential_free(f->potential);
    qm_engine_free(f->engine);
    qm_region_free(f->model);
    topology_free(f->topology);
}

static void gradients_match_differences_across_links_and_restraints(void **state) {
    (void)state;
    for (int method = LINK_SCALED; method <= LINK_FIXED; method++) {
        Fixture f;
        set_up(&f, (LinkMethod)method, 0);
        g_autoptr(GArray) restraints = g_array_new(FALSE, FALSE, sizeof(Restraint));
        g_array_append_vals(
            restraints,
            (Restraint[]){{variable_distance(0, 6), 5.0, 0.1},
                          {{VARIABLE_ANGLE, 3, .atoms = {0, 2, 5}}, 1.0, 0.1},
                          {{VARIABLE_TORSION, 4, .atoms = {1, 0, 4, 6}}, 3.0, 0.1},
                          {{VARIABLE_DISTANCES, 4, {0, 3, 3, 5}, {1, -0.5}}, -1.0, 0.1}},
            4);
        Potential *biased = restrained_new(f.potential, restraints);
        assert_true(gradient_error(potential_surface, biased, N, positions, 2e-4) < 1e-6);
        potential_free(biased);
        tear_down(&f);
    }
}

static void costly_part_acts_only_on_the_core(void **state) {
    (void)state;
    Fixture f;
    double whole[DIMENSION];
    double low_level[DIMENSION];
    set_up(&f, LINK_SCALED, 0);
    potential_surface(positions, whole, f.potential);
    f.potential->ops->low_level_exact(f.potential, &(Point){positions, 0, low_level});
    for (size_t atom = 0; atom < N; atom++) {
        assert_int_equal(f.potential->core[atom], atom <= N_MODEL);
        assert_int_equal(largest_difference(whole + 3 * atom, low_level + 3 * atom, 3) > 1e-12,
                         atom <= N_MODEL);
    }
    tear_down(&f);
}

static void clones_take_batches_side_by_side(void **state) {
    (void)state;
    Fixture f;
    double gradient[DIMENSION];
    set_up(&f, LINK_SCALED, 0);
    potential_surface(positions, gradient, f.potential);
    g_autofree Point *points = evaluate_on_clones(f.potential, positions);
    assert_int_equal(f.counts.n_gradients, 1 + N_CLONED_POINTS);
    for (const Point *point = points; point < points + N_CLONED_POINTS; point++) {
        assert_true(fabs(potential_surface(point->x, gradient, f.potential) - point->energy) <
                    1e-9);
        assert_true(largest_difference(gradient, point->gradient, DIMENSION) < 5e-6);
    }
    tear_down(&f);
}

static void an_scf_that_fails_is_retried_and_its_energy_dropped(void **state) {
    (void)state;
    Fixture patient;
    Fixture hasty;
    double gradient[DIMENSION];
    set_up(&patient, LINK_SCALED, 0);
    set_up(&hasty, LINK_SCALED, 2);
    double expected = potential_surface(positions, gradient, patient.potential);
    assert_true(fabs(potential_surface(positions, gradient, hasty.potential) - expected) < 1e-8);
    assert_int_equal(patient.counts.n_retried, 0);
    assert_int_equal(hasty.counts.n_retried, 1);
    tear_down(&patient);
    tear_down(&hasty);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_differences_across_links_and_restraints),
        cmocka_unit_test(costly_part_acts_only_on_the_core),
        cmocka_unit_test(clones_take_batches_side_by_side),
        cmocka_unit_test(an_scf_that_fails_is_retried_and_its_energy_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
