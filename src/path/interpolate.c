#include "path/interpolate.h"

#include "chem/element.h"
#include "chem/geometry.h"
#include "math/lbfgs.h"
#include "math/superposition.h"
#include "math/vector.h"

#define LINE_RESTRAINT                                                                             \
    2e-4           /* pulls towards the straight line, which fixes what distances leave open */
#define NUDGE 0.02 /* bohr: lets an atom off a line of symmetry that leads through another */

/* Restrains the result to its plane between the two. Mirror images have the same distances, so
 * without this it would be one or the other. */
#define PLANE_RESTRAINT 0.5

#define PAIR_CUTOFF 3.5
/* The weights of the squared displacements, with and without superposing the two cores first. */
#define SHAPE_WEIGHT 0.25
#define PLACE_WEIGHT 0.0025

enum { MOST_STEPS = 300 };

Metric *metric_new(const Potential *potential) {
    Metric *metric = g_new(Metric, 1);
    *metric =
        (Metric){potential, atom_set_new(potential->n_atoms, potential->movable, potential->core),
                 atom_set_new(potential->n_atoms, potential->core, potential->core), true};
    for (int atom = 0; atom < potential->n_atoms; atom++)
        metric->floats &= potential->movable[atom] || !potential->numbers[atom];
    return metric;
}

void metric_free(Metric *metric) {
    atom_set_free(metric->core);
    atom_set_free(metric->whole_core);
    g_free(metric);
}

/* x - other, if `turned` after bringing the two together. */
static void subtract(const Metric *metric, const double *x, const double *other, bool turned,
                     double *compact) {
    const AtomSet *core = metric->core;
    atom_set_gather(core, other, compact);
    if (turned)
        placement_apply(superpose(other, x, core->atoms, core->size), core->size, compact);
    for (int i = 0; i < core->size; i++)
        vec_put(compact, i, vec_sub(vec_at(x, core->atoms[i]), vec_at(compact, i)));
}

static void difference(const Metric *metric, const double *x, const double *other,
                       double *compact) {
    subtract(metric, x, other, metric->floats, compact);
}

double metric_rms(const Metric *metric, const double *x, const double *other) {
    size_t n = atom_set_dimension(metric->core);
    g_autofree double *compact = vector_new(n);
    difference(metric, x, other, compact);
    return vector_norm(n, compact) / sqrt(MAX(metric->core->size, 1));
}

/* Falls with slope -1 at a bond's length, and smoothly to nothing at REACH times that. */
static double closeness(double r, double bond, double *slope) {
    double left = fmax(PAIR_CUTOFF - r / bond, 0) / (PAIR_CUTOFF - 1);
    *slope = -left * left * left;
    return -*slope * left * bond * (PAIR_CUTOFF - 1) / 4;
}

/* Returns the square of the pair's change, and adds half its gradient. */
static double compare_pair(const Metric *metric, const int atoms[2], const double *x,
                           const double *other, double *gradient) {
    const int *numbers = metric->potential->numbers;
    double bond = element_radius(numbers[atoms[0]]) + element_radius(numbers[atoms[1]]);
    double slope = 0;
    double there = closeness(atom_distance(other, atoms[0], atoms[1]), bond, &slope);
    Vec d[2];
    double change = closeness(geometry_stretch(x, atoms, d), bond, &slope) - there;
    for (int end = 0; end < 2; end++)
        if (metric->core->slot[atoms[end]] >= 0)
            vec_accumulate(gradient, metric->core->slot[atoms[end]], change * slope, d[end]);
    return change * change;
}

double metric_distance(const Metric *metric, const double *x, const double *other, double *away) {
    size_t n = atom_set_dimension(metric->core);
    const AtomSet *all = metric->whole_core;
    g_autofree double *scratch = vector_new(2 * n);
    double *gradient = away ? away : scratch + n;
    subtract(metric, x, other, true, gradient);
    if (!metric->floats)
        subtract(metric, x, other, false, scratch);
    double square = SHAPE_WEIGHT * vector_dot(n, gradient, gradient) +
                    PLACE_WEIGHT * vector_dot(n, scratch, scratch);
    vector_scale(n, gradient, SHAPE_WEIGHT);
    vector_add(n, gradient, PLACE_WEIGHT, scratch);
    for (int i = 0; i < all->size; i++)
        for (int j = 0; j < i; j++)
            square +=
                compare_pair(metric, (int[]){all->atoms[i], all->atoms[j]}, x, other, gradient);
    vector_scale(n, gradient, square > 1e-24 ? 1 / sqrt(square) : 0);
    return sqrt(square);
}

double *metric_tangent(const Metric *metric, const double *before, const double *x,
                       const double *after) {
    size_t n = atom_set_dimension(metric->core);
    g_autofree double *away = vector_new(2 * n);
    double *tangent = vector_new(3 * (size_t)metric->potential->n_atoms);
    difference(metric, x, before, away);
    difference(metric, x, after, away + n);
    vector_add(n, away, -1, away + n);
    atom_set_scatter(metric->core, away, tangent);
    return tangent;
}

double metric_linear_energy_change(const Metric *metric, const double *x, const double *gradient,
                                   const double *other) {
    size_t n = atom_set_dimension(metric->core);
    g_autofree double *compact = vector_new(2 * n);
    difference(metric, x, other, compact);
    atom_set_gather(metric->core, gradient, compact + n);
    return -vector_dot(n, compact, compact + n);
}

typedef struct {
    const Metric *metric;
    const double *from, *to;
    double fraction, span;
    const double *straight; /* compact */
    double *away[2];        /* compact, scratch */
    double *x;
} Transit;

static double add_pair(const Transit *t, int slot, int other, double *gradient) {
    int atoms[] = {t->metric->core->atoms[slot], other};
    double wanted = (1 - t->fraction) * atom_distance(t->from, atoms[0], other) +
                    t->fraction * atom_distance(t->to, atoms[0], other);
    Vec d[2];
    double residual = geometry_stretch(t->x, atoms, d) - wanted;
    double weight = 8 / (wanted * wanted * wanted * wanted);
    vec_accumulate(gradient, slot, weight * residual, d[0]);
    if (t->metric->core->slot[other] >= 0)
        vec_accumulate(gradient, t->metric->core->slot[other], weight * residual, d[1]);
    return weight * residual * residual / 2;
}

static double add_plane(const Transit *t, double *gradient) {
    size_t n = atom_set_dimension(t->metric->core);
    double behind = metric_distance(t->metric, t->x, t->from, t->away[0]);
    double ahead = metric_distance(t->metric, t->x, t->to, t->away[1]);
    double residual =
        (behind * behind - ahead * ahead) / (2 * t->span) - (t->fraction - 0.5) * t->span;
    vector_add(n, gradient, PLANE_RESTRAINT * residual * behind / t->span, t->away[0]);
    vector_add(n, gradient, -PLANE_RESTRAINT * residual * ahead / t->span, t->away[1]);
    return PLANE_RESTRAINT * residual * residual / 2;
}

static double misfit(const double *compact_x, double *gradient, void *context) {
    const Transit *t = context;
    const AtomSet *core = t->metric->core;
    const Potential *potential = t->metric->potential;
    size_t n = atom_set_dimension(core);
    atom_set_scatter(core, compact_x, t->x);
    vector_subtract(n, gradient, compact_x, t->straight);
    double sum = LINE_RESTRAINT * vector_dot(n, gradient, gradient) / 2;
    vector_scale(n, gradient, LINE_RESTRAINT);
    for (int other = 0; other < potential->n_atoms; other++)
        for (int slot = core->slot[other] + 1; potential->core[other] && slot < core->size; slot++)
            sum += add_pair(t, slot, other, gradient);
    return sum + add_plane(t, gradient);
}

void interpolate(const Metric *metric, const double *from, const double *to, double fraction,
                 double *x) {
    size_t n = atom_set_dimension(metric->core);
    g_autofree double *straight = vector_new(n);
    g_autofree double *compact = vector_new(n);
    g_autoptr(Lbfgs) lbfgs = lbfgs_new(n);
    difference(metric, from, to, compact);
    atom_set_gather(metric->core, from, straight);
    vector_add(n, straight, -fraction, compact);
    double nudge = fmin(NUDGE, fraction * vector_largest(n, compact) / 10);
    for (size_t i = 0; i < n; i++)
        compact[i] = straight[i] + nudge * sin((double)(i * i + 1));
    vector_assign(3 * (size_t)metric->potential->n_atoms, x, from);
    g_autofree double *away = vector_new(2 * n);
    double span = fmax(metric_distance(metric, from, to, NULL), 1e-6);
    Transit transit = {metric, from, to, fraction, span, straight, {away, away + n}, x};
    lbfgs_minimise(lbfgs,
                   &(LbfgsOptions){misfit, &transit, NULL, NULL, 1e-6, 1e-3, INFINITY,
                                   .max_steps = MOST_STEPS},
                   compact);
    atom_set_scatter(metric->core, compact, x);
}
