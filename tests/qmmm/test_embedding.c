#include "support.h"

#include "chem/element.h"
#include "qm/xtb/xtb.h"
#include "qmmm/coulomb.h"
#include "qmmm/embedding.h"

#include <string.h>

/* Methanol's CH2OH is the model, and a chain of MM carbons with random charges follows. */
enum { N = 10, N_MODEL = 5, DIMENSION = 3 * N };
static const int numbers[N] = {HYDROGEN, OXYGEN, HYDROGEN, HYDROGEN, CARBON,
                               CARBON,   CARBON, CARBON,   CARBON,   CARBON};
static const double positions[N][3] = {
    {3.3, 1.7, 0.1},   {2.7, 0, 0},     {-0.7, 1.0, 1.7}, {-0.7, 0.9, -1.7}, {0, 0, 0},
    {-1.0, -2.7, 0.1}, {-3.9, -3, 0.6}, {-5, -7, 2},      {0, -9, 3},        {5, -6, 2}};
static const bool everything[N] = {true, true, true, true, true, true, true, true, true, true};

typedef struct {
    Topology *topology;
    QmRegion *model;
    EmbeddingCharges *set;
    QmCounts counts;
    QmEngine *engine;
    Potential *potential;
} Fixture;

static void set_up(Fixture *f, int max_iterations) {
    bool in_qm[N] = {0};
    Error error;
    memset(in_qm, true, N_MODEL);
    *f = (Fixture){.topology = random_topology(N, 1)};
    for (int i = 0; i < N; i++)
        f->topology->names->atoms[i].number = numbers[i];
    f->model = qm_region_new(f->topology->names, f->topology, in_qm, LINK_SCALED, &error);
    f->set = embedding_charges_new(f->topology, f->model, *positions, 99);
    f->engine = xtb_engine_new((QmMolecule){N_MODEL + 1, f->model->numbers, 0, 1},
                               (XtbOptions){.max_iterations = max_iterations}, &error);
    double capped[3 * (N_MODEL + 1)];
    qm_region_place(f->model, *positions, capped);
    QmState *high =
        qm_state_new(f->engine, (PointCharges){f->set->size, f->set->charges, f->set->numbers},
                     &f->counts, capped, &error);
    OniomOptions options = {N,        numbers, everything,         f->topology,
                            f->model, false,   .max_mm_threads = 1};
    f->potential = embedding_new(&options, f->set, high, *positions);
}

static void tear_down(Fixture *f) {
    potential_free(f->potential);
    qm_engine_free(f->engine);
    embedding_charges_free(f->set);
    qm_region_free(f->model);
    topology_free(f->topology);
}

static void displace(double *x, int seed) {
    for (int i = 0; i < DIMENSION; i++)
        x[i] = positions[i / 3][i % 3] + 0.1 * sin(i + 7 * seed);
}

static double low_level_surface(const double *x, double *gradient, void *context) {
    Potential *potential = context;
    Point point = {x, 0, gradient};
    potential->ops->low_level_approximate(potential, &point);
    return point.energy;
}

static void both_surfaces_have_their_gradients(void **state) {
    (void)state;
    Fixture f;
    double x[DIMENSION];
    double gradient[DIMENSION];
    set_up(&f, 0);
    displace(x, 1);
    assert_true(gradient_error(potential_surface, f.potential, N, x, 2e-4) < 1e-6);
    f.potential->ops->low_level_exact(f.potential, &(Point){x, 0, gradient});
    assert_true(gradient_error(low_level_surface, f.potential, N, *positions, 2e-4) < 1e-6);
    tear_down(&f);
}

/* As a path does it: all the images are evaluated, and then each is stepped in turn. */
static void an_anchor_recalls_the_forces_on_the_environment(void **state) {
    (void)state;
    Fixture f;
    double gradient[DIMENSION];
    const size_t outside = 3 * (size_t)(N_MODEL + 1);
    set_up(&f, 0);
    g_autofree Point *points = evaluate_on_clones(f.potential, *positions);
    for (const Point *point = points; point < points + N_CLONED_POINTS; point++) {
        f.potential->ops->low_level_exact(f.potential, &(Point){point->x, 0, gradient});
        assert_true(largest_difference(gradient + outside, point->gradient + outside,
                                       DIMENSION - outside) < 1e-12);
        assert_true(fabs(potential_surface(point->x, gradient, f.potential) - point->energy) <
                    1e-9);
        assert_true(largest_difference(gradient, point->gradient, DIMENSION) < 1e-6);
    }
    tear_down(&f);
}

static void an_scf_that_fails_is_retried(void **state) {
    (void)state;
    Fixture f[2];
    double x[DIMENSION];
    double gradients[2][DIMENSION];
    double energies[2];
    displace(x, 2);
    for (int i = 0; i < 2; i++) {
        set_up(&f[i], 2 * i);
        energies[i] = potential_surface(x, gradients[i], f[i].potential);
        assert_int_equal(f[i].counts.n_retried, i);
        tear_down(&f[i]);
    }
    assert_true(fabs(energies[0] - energies[1]) < 1e-8);
    assert_true(largest_difference(gradients[0], gradients[1], DIMENSION) < 1e-6);
}

/* Wherever a chain is cut, the hosts lose their charges and the whole keeps its own. */
static void the_boundary_keeps_whole_charges(void **state) {
    (void)state;
    enum { LENGTH = 30 };
    for (guint32 seed = 0; seed < 50; seed++) {
        g_autoptr(Topology) topology = random_topology(LENGTH, seed);
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        bool in_qm[LENGTH] = {0};
        for (int first = 2; first < LENGTH - 6; first += 8)
            memset(in_qm + first, true, (size_t)g_rand_int_range(random, 1, 6));
        Error error;
        g_autoptr(QmRegion) model =
            qm_region_new(topology->names, topology, in_qm, LINK_SCALED, &error);
        g_autoptr(EmbeddingCharges) set =
            embedding_charges_new(topology, model, topology->names->x, 999);
        double missing = 0;
        for (int atom = 0; atom < LENGTH; atom++)
            missing += topology->charge[atom];
        for (int i = 0; i < set->size; i++) {
            int atom = set->atoms[i];
            bool is_host = (atom && in_qm[atom - 1]) || (atom + 1 < LENGTH && in_qm[atom + 1]);
            assert_int_equal(set->charges[i] == 0, is_host);
            missing -= set->charges[i];
        }
        assert_true(fabs(missing - round(missing)) < 1e-12);
    }
}

enum { N_CHAIN = 11, N_POINTED = N_CHAIN + 3, POINTED_DIMENSION = 3 * N_POINTED };

/* A chain whose atoms 0 to 4 are the model. Its last QM atom, the host and a far atom each own a
 * lone pair, on a frame that crosses the boundary for the first two. */
static Topology *pointed_chain(void) {
    static const int owners[] = {4, 5, 9};
    Topology *topology = random_topology(N_POINTED, 3);
    g_array_set_size(topology->terms[TERM_BOND], N_CHAIN - 1);
    topology->names->extra_points = g_array_new(FALSE, FALSE, sizeof(ExtraPoint));
    for (int i = 0; i < 3; i++) {
        ExtraPoint point = {N_CHAIN + i,
                            3,
                            {owners[i], owners[i] - 1, owners[i] + 1},
                            AXES_BISECTING,
                            {{1, 0}, {0, 1}},
                            {0.4, 0, 0.5}};
        topology->names->atoms[point.atom].number = 0;
        g_array_append_val(topology->names->extra_points, point);
    }
    extra_points_place(topology->names->extra_points, topology->names->x);
    return topology;
}

static void pull_on_parents(const Coulomb *coulomb, Blend blend, const Topology *topology,
                            int moved, double step, double *gradient) {
    double x[POINTED_DIMENSION];
    memcpy(x, topology->names->x, sizeof x);
    memset(gradient, 0, sizeof x);
    x[moved] += step;
    extra_points_place(topology->names->extra_points, x);
    coulomb_add(coulomb, blend, x, gradient);
    extra_points_spread(topology->names->extra_points, x, gradient);
}

static void lone_pairs_at_the_boundary_keep_charges_whole_and_have_a_hessian(void **state) {
    (void)state;
    g_autoptr(Topology) topology = pointed_chain();
    bool in_qm[N_POINTED] = {true, true, true, true, true};
    Error error;
    g_autoptr(QmRegion) model =
        qm_region_new(topology->names, topology, in_qm, LINK_SCALED, &error);
    g_autoptr(EmbeddingCharges) set =
        embedding_charges_new(topology, model, topology->names->x, 999);
    double missing = 0;
    int slot[N_POINTED];
    for (int atom = 0; atom < N_POINTED; atom++) {
        missing += topology->charge[atom] - (atom < set->size ? set->charges[atom] : 0);
        slot[atom] = atom < N_CHAIN ? atom : -1;
    }
    assert_true(fabs(missing - round(missing)) < 1e-12);
    g_autoptr(Coulomb) coulomb = coulomb_new(topology, model, set, NULL);
    Blend blend = {-1, 1, topology->charge};
    double hessian[3 * N_CHAIN][3 * N_CHAIN] = {{0}};
    coulomb_add_hessian(coulomb, blend, topology->names->x,
                        &(HessianView){slot, G_N_ELEMENTS(hessian), (double *)hessian});
    for (int i = 0; i < 3 * N_CHAIN; i++) {
        double ahead[POINTED_DIMENSION];
        double behind[POINTED_DIMENSION];
        pull_on_parents(coulomb, blend, topology, i, 1e-5, ahead);
        pull_on_parents(coulomb, blend, topology, i, -1e-5, behind);
        for (int j = 0; j < 3 * N_CHAIN; j++)
            assert_true(fabs((ahead[j] - behind[j]) / 2e-5 - hessian[i][j]) < 1e-8);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_surfaces_have_their_gradients),
        cmocka_unit_test(an_anchor_recalls_the_forces_on_the_environment),
        cmocka_unit_test(an_scf_that_fails_is_retried),
        cmocka_unit_test(the_boundary_keeps_whole_charges),
        cmocka_unit_test(lone_pairs_at_the_boundary_keep_charges_whole_and_have_a_hessian),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
