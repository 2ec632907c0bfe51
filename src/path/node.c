#include "path/node.h"

#include "chem/geometry.h"
#include "math/vector.h"
#include "opt/microiteration.h"

#define RESTRAINT_CONSTANT 2.0 /* hartree / bohr^2 */

#define ROUGH_FORCE 1e-3 /* hartree / bohr: enough for an environment that relaxes again soon */
/* A node moves with its neighbours, so its steps need less polish than a minimisation's. */
#define LAXITY 2
#define LEAST_TRUST 0.02 /* bohr */
/* As shares of D: how far a plane may lie from the middle, and the least radius of a sphere. */
#define OFF_CENTRE 0.15
#define SMALLEST_SPHERE 0.15

typedef struct {
    const NodeConstraint *constraint;
    const Metric *metric;
    double span;       /* D */
    double target;     /* of u */
    double multiplier; /* the force along u that balances the slope at the node */
    double stiffness;
    double *away[2], *along, *force; /* compact: the gradients of r, of u and of the tension */
} Bias;

/* Returns u, and the energy of the tension. */
static double measure(Bias *bias, const double *x, double *tension) {
    const NodeConstraint *constraint = bias->constraint;
    size_t n = atom_set_dimension(bias->metric->core);
    double r[2];
    for (int side = 0; side < 2; side++)
        r[side] = metric_distance(bias->metric, x, constraint->neighbours[side], bias->away[side]);
    for (size_t i = 0; i < n; i++) {
        double first = bias->away[0][i];
        double second = bias->away[1][i];
        bias->along[i] = constraint->sphere ? first : (r[0] * first - r[1] * second) / bias->span;
        bias->force[i] = constraint->tension[0] * first + constraint->tension[1] * second;
    }
    *tension = constraint->tension[0] * r[0] + constraint->tension[1] * r[1];
    return constraint->sphere ? r[0] : (r[0] * r[0] - r[1] * r[1]) / (2 * bias->span);
}

static double add_constraint(Bias *bias, const double *x, double *gradient) {
    const AtomSet *core = bias->metric->core;
    double tension = 0;
    double off = measure(bias, x, &tension) - bias->target;
    vector_add(atom_set_dimension(core), bias->force, bias->multiplier + bias->stiffness * off,
               bias->along);
    for (int i = 0; i < core->size; i++)
        vec_accumulate(gradient, core->atoms[i], 1, vec_at(bias->force, i));
    return tension + off * (bias->multiplier + bias->stiffness * off / 2);
}

static double add_bias(const double *x, double *gradient, void *context) {
    Bias *bias = context;
    const AtomSet *core = bias->metric->core;
    double energy = add_constraint(bias, x, gradient);
    double beyond = metric_distance(bias->metric, x, bias->constraint->origin, bias->force) -
                    bias->constraint->max_displacement;
    for (int i = 0; beyond > 0 && i < core->size; i++)
        vec_accumulate(gradient, core->atoms[i], RESTRAINT_CONSTANT * beyond,
                       vec_at(bias->force, i));
    return energy + (beyond > 0 ? RESTRAINT_CONSTANT * beyond * beyond / 2 : 0);
}

/* A node is constrained to where it is, unless it has crept up to a neighbour. Nodes would
 * otherwise pair off, leave a barrier unseen between two pairs, and have no direction to each
 * other. */
static double constraint_target(const Bias *bias, double u) {
    double share = u / bias->span;
    if (bias->constraint->sphere)
        return share < SMALLEST_SPHERE ? 2 * SMALLEST_SPHERE * bias->span : u;
    return fabs(share) > OFF_CENTRE ? copysign(OFF_CENTRE / 3 * bias->span, u) : u;
}

/* Turns the node's gradient into its part across the path. */
static void project_out_tangent(Bias *bias, const double *x, double *gradient) {
    const AtomSet *core = bias->metric->core;
    size_t n = atom_set_dimension(core);
    g_autofree double *compact = vector_new(n);
    double tension = 0;
    bias->span = fmax(metric_distance(bias->metric, bias->constraint->neighbours[0],
                                      bias->constraint->neighbours[1], NULL),
                      1e-6);
    bias->target = constraint_target(bias, measure(bias, x, &tension));
    atom_set_gather(core, gradient, compact);
    vector_add(n, compact, 1, bias->force);
    double steepness = fmax(vector_dot(n, bias->along, bias->along), 1e-12);
    bias->multiplier = -vector_dot(n, compact, bias->along) / steepness;
    bias->stiffness = RESTRAINT_CONSTANT / steepness;
    add_constraint(bias, x, gradient);
}

void node_propose(Minimum *state, const NodeConstraint *constraint, const NodeTools *tools) {
    LocalModel *local = tools->local;
    size_t size = 3 * (size_t)state->n_atoms;
    size_t n = atom_set_dimension(tools->metric->core);
    g_autofree double *storage = vector_new(4 * n);
    g_autofree double *across = vector_copy(size, state->gradient);
    g_autofree double *step = vector_new(size);
    Bias bias = {.constraint = constraint,
                 .metric = tools->metric,
                 .away = {storage, storage + n},
                 .along = storage + 2 * n,
                 .force = storage + 3 * n};
    if (constraint->neighbours[0])
        project_out_tangent(&bias, state->x, across);
    local_model_centre(local, state->x);
    MicroiterationOptions microiteration =
        microiteration_options(local, state, tools->options, across);
    microiteration.bias = constraint->neighbours[0] ? add_bias : NULL;
    microiteration.bias_context = &bias;
    microiteration.force_limit *= LAXITY;

    microiteration_step(&microiteration, state);
    vector_subtract(size, step, state->next, state->x);
    state->measures = measures_of(local->potential, across, step);
}

bool node_move(Minimum *state, const double *x, const NodeTools *tools, Error *error) {
    vector_assign(3 * (size_t)state->n_atoms, state->next, x);
    if (!potential_refresh(tools->local->potential, state->x, error))
        return false;
    if (tools->local->split)
        state->n_micro_steps += microiterate_environment(tools->local->potential, state->next,
                                                         ROUGH_FORCE, NULL, tools->options);
    state->forecast = G_MAXFLOAT; /* none, so no surprise */
    return node_evaluate(state, tools, error);
}

bool node_evaluate(Minimum *state, const NodeTools *tools, Error *error) {
    const MinimumOptions *options = tools->options;
    g_autofree double *gradient = vector_new(3 * (size_t)state->n_atoms);
    Point point = {state->next, 0, gradient};
    if (!carry_on(options->cancelled, error) ||
        !potential_evaluate(tools->local->potential, &point, 1, error))
        return false;
    /* Moving along the path may rightly raise the energy, so only a surprise counts. */
    double surprise = point.energy - state->energy - state->forecast;
    if (state->n_cycles++ == 0)
        state->trust = options->trust_start;
    else if (surprise > fabs(state->forecast) + 1e-4)
        state->trust = fmax(fmin(state->trust, state->step_length) / 2, LEAST_TRUST);
    else
        state->trust = fmin(1.5 * state->trust, options->trust_max);
    minimum_add_sample(state, tools->local, options,
                       local_model_sample(tools->local, point.x, gradient));
    minimum_accept(state, &point);
    return true;
}

Minimum *node_copy(const Minimum *state) {
    Minimum *copy = minimum_new(state->n_atoms, state->x);
    minimum_accept(copy, &(Point){state->x, state->energy, state->gradient});
    copy->n_cycles = 1;
    copy->trust = state->trust;
    size_t n = copy->sample_dimension = state->sample_dimension;
    for (guint i = 0; i < state->samples->len; i++) {
        Sample sample = g_array_index(state->samples, Sample, i);
        /* A climb's probes have negative curvature, and a node's model must stay convex. */
        if (sample.is_probe)
            continue;
        sample.x = vector_copy(n, sample.x);
        sample.gradient = vector_copy(n, sample.gradient);
        g_array_append_val(copy->samples, sample);
    }
    return copy;
}
