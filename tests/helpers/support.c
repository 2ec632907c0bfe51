#include "support.h"

#include "chem/element.h"
#include "chem/geometry.h"

enum { N_TYPES = 5, SIDE = 7, MAP_SIZE = 12 };

/* A path that snakes through a cubic lattice, so that neighbours in order are neighbours in space.
 */
static Vec lattice_point(int index, GRand *random) {
    int row = index / SIDE;
    int layer = row / SIDE;
    Vec point = {row % 2 ? SIDE - 1 - index % SIDE : index % SIDE,
                 layer % 2 ? SIDE - 1 - row % SIDE : row % SIDE, layer};
    Vec jitter = {g_rand_double(random), g_rand_double(random), g_rand_double(random)};
    return vec_add(vec_scale(5.0, point), vec_scale(1.6, jitter));
}

static Term random_term(TermKind kind, int first, GRand *random) {
    Term term = {.atoms = {first, first + 1, first + 2, first + 3, first + 4}};
    double phase = g_rand_double_range(random, -3, 3);
    if (kind == TERM_BOND || kind == TERM_ANGLE) {
        term.harmonic.k = g_rand_double_range(random, 0.05, 0.3);
        term.harmonic.rest = (kind == TERM_BOND ? 5.0 : 2.2) + phase / 10;
    } else if (kind == TERM_TORSION) {
        term.torsion.k = 0.003;
        term.torsion.cos_phase = cos(phase);
        term.torsion.sin_phase = sin(phase);
        term.torsion.n = g_rand_int_range(random, 1, 7);
    } else if (kind == TERM_PAIR14 || kind == TERM_PAIR) {
        term.atoms[1] = first + 3;
        term.pair.qq = phase / 20;
        term.pair.a = 1e5;
        term.pair.b = 20;
        term.pair.c = kind == TERM_PAIR ? 5 : 0;
    }
    return term;
}

static void add_terms(Topology *topology, GRand *random) {
    g_autoptr(GArray) excluded = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (int first = 0; first < topology->n_atoms; first++) {
        for (int kind = 0; kind < TERM_TETHER; kind++) {
            Term term = random_term((TermKind)kind, first, random);
            if (term.atoms[term_n_atoms((TermKind)kind) - 1] < topology->n_atoms)
                g_array_append_val(topology->terms[kind], term);
        }
        for (Edge edge = {first, first + 1}; edge.b < MIN(first + 4, topology->n_atoms); edge.b++)
            g_array_append_val(excluded, edge);
    }
    topology->excluded = graph_new(topology->n_atoms, excluded);
    topology->n_maps = 1;
    topology->maps = g_new(TorsionMap, 1);
    *topology->maps = (TorsionMap){MAP_SIZE, g_new(double, (size_t)MAP_SIZE *MAP_SIZE)};
    for (int i = 0; i < MAP_SIZE * MAP_SIZE; i++)
        topology->maps->energy[i] = g_rand_double_range(random, -1e-3, 1e-3);
}

Topology *random_topology(int n_atoms, guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Topology *topology = topology_new();
    topology->n_atoms = n_atoms;
    topology->names = structure_new(n_atoms);
    topology->charge = g_new(double, n_atoms);
    topology->type = g_new(int, n_atoms);
    for (int i = 0; i < n_atoms; i++) {
        vec_put(topology->names->x, i, lattice_point(i, random));
        topology->names->atoms[i].number = CARBON;
        topology->charge[i] = g_rand_double_range(random, -0.5, 0.5);
        topology->type[i] = g_rand_int_range(random, 0, N_TYPES);
    }
    topology->n_types = N_TYPES;
    topology->lj_a = g_new(double, (size_t)N_TYPES *N_TYPES);
    topology->lj_b = g_new(double, (size_t)N_TYPES *N_TYPES);
    for (int i = 0; i < N_TYPES; i++)
        for (int j = 0; j <= i; j++) {
            topology->lj_a[i * N_TYPES + j] = topology->lj_a[j * N_TYPES + i] =
                g_rand_double_range(random, 1e5, 4e5);
            topology->lj_b[i * N_TYPES + j] = topology->lj_b[j * N_TYPES + i] =
                g_rand_double_range(random, 5, 40);
        }
    add_terms(topology, random);
    return topology;
}

double gradient_error(EnergyFunction surface, void *context, int n_atoms, const double *x,
                      double step) {
    size_t n = 3 * (size_t)n_atoms;
    g_autofree double *moved = g_memdup2(x, n * sizeof *x);
    g_autofree double *gradient = g_new0(double, n);
    g_autofree double *differences = g_new0(double, n);
    for (size_t i = 0; i < n; i++) {
        moved[i] = x[i] + step;
        double above = surface(moved, gradient, context);
        moved[i] = x[i] - step;
        differences[i] = (above - surface(moved, gradient, context)) / (2 * step);
        moved[i] = x[i];
    }
    surface(x, gradient, context);
    return largest_difference(gradient, differences, n);
}

double potential_surface(const double *x, double *gradient, void *potential) {
    Point point = {.x = x};
    Error error;
    point.gradient = gradient;
    assert_true(potential_evaluate(potential, &point, 1, &error));
    return point.energy;
}

double largest_difference(const double *a, const double *b, size_t n) {
    double largest = 0;
    for (size_t i = 0; i < n; i++)
        largest = isnan(a[i] - b[i]) ? INFINITY : fmax(largest, fabs(a[i] - b[i]));
    return largest;
}

enum { N_CLONES = 3, BATCH = N_CLONED_POINTS / N_CLONES };

typedef struct {
    Potential *clone;
    Point *points;
} Batch;

static void *evaluate_batch(void *context) {
    Batch *batch = context;
    Error error;
    return potential_evaluate(batch->clone, batch->points, BATCH, &error) ? batch : NULL;
}

Point *evaluate_on_clones(const Potential *potential, const double *x) {
    size_t n = 3 * (size_t)potential->n_atoms;
    Point *points = g_malloc(N_CLONED_POINTS * (sizeof(Point) + 2 * n * sizeof *x));
    for (size_t p = 0; p < N_CLONED_POINTS; p++) {
        double *there = (double *)(points + N_CLONED_POINTS) + 2 * n * p;
        for (size_t i = 0; i < n; i++)
            there[i] = x[i] + 0.08 * sin((double)(i + 7 * p));
        points[p] = (Point){there, 0, there + n};
    }
    Batch batches[N_CLONES];
    GThread *threads[N_CLONES];
    Error error;
    for (size_t t = 0; t < N_CLONES; t++) {
        batches[t] = (Batch){potential_clone(potential, &error), points + t * BATCH};
        threads[t] = g_thread_new("clone", evaluate_batch, &batches[t]);
    }
    for (size_t t = 0; t < N_CLONES; t++) {
        assert_non_null(g_thread_join(threads[t]));
        potential_free(batches[t].clone);
    }
    return points;
}
