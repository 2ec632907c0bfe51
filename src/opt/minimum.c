#include "opt/minimum.h"

#include "math/vector.h"
#include "opt/microiteration.h"
#include "opt/overshoot.h"

/* Of the softest motions that matter, in hartree / bohr^2. */
#define SOFT_CURVATURE 4e-3

/* One cycle's view of the problem. */
typedef struct {
    Minimum *state;
    LocalModel *local;
    const MinimumOptions *options;
} MinimumCycle;

static void add_sample(MinimumCycle *cycle, const double *x, const double *gradient) {
    minimum_add_sample(cycle->state, cycle->local, cycle->options,
                       local_model_sample(cycle->local, x, gradient));
}

static bool falls_short(const Minimum *state, double change) {
    return change > ENERGY_RESOLUTION + 0.25 * state->forecast;
}

static void adjust_trust(Minimum *state, const MinimumOptions *options, double change) {
    if (falls_short(state, change))
        state->trust = fmax(fmax(state->step_length / 2, state->trust / 4), options->trust_min);
    else if (change < ENERGY_RESOLUTION + 0.75 * state->forecast &&
             state->step_length > 0.7 * state->trust)
        state->trust = fmin(2 * state->trust, options->trust_max);
}

/* A model that has learnt nothing may curve downwards where the surface does not, and would lead
 * far away from a start that is a minimum already. */
static double first_trust(const MinimumOptions *options, size_t n, const double *gradient) {
    double plausible = vector_largest(n, gradient) / SOFT_CURVATURE;
    return fmin(options->trust_start, fmax(plausible, options->trust_min));
}

/* Evaluates the proposed geometry, and moves there unless the step is to be taken back. */
static bool try_next(MinimumCycle *cycle, double *change, Error *error) {
    Minimum *state = cycle->state;
    size_t n = 3 * (size_t)state->n_atoms;
    g_autofree double *gradient = vector_new(n);
    Point point = {state->next, 0, gradient};
    if (!potential_evaluate(cycle->local->potential, &point, 1, error))
        return false;
    bool first = state->n_cycles++ == 0 || state->step_length == 0;
    bool stuck = state->trust <= cycle->options->trust_min;
    *change = first ? INFINITY : point.energy - state->energy;
    if (!first && cycle->local->split && falls_short(state, *change))
        overshoot_learn(state, cycle->local->potential, &point);
    if (first)
        state->trust = first_trust(cycle->options, n, gradient);
    else
        adjust_trust(state, cycle->options, *change);
    add_sample(cycle, state->next, gradient);
    if (first || !cycle->options->reject_uphill || *change <= ENERGY_RESOLUTION) {
        minimum_accept(state, &point);
        return true;
    }
    if (!potential_refresh(cycle->local->potential, state->x, error))
        return false;
    add_sample(cycle, state->x, state->gradient);
    g_array_append_val(state->energies, state->energy);
    return !stuck || fail(error, ERROR_ZERO_STEP, "try the other --opt-mode, or --no-reject-uphill",
                          "even the shortest step raises the energy, in cycle %d", state->n_cycles);
}

bool minimum_cycle(Minimum *state, Potential *potential, const MinimumOptions *options,
                   Error *error) {
    g_autoptr(LocalModel) local =
        local_model_new(potential, options->microiterations, options->coordinates);
    if (state->n_atoms != potential->n_atoms ||
        (state->n_cycles && state->sample_dimension != atom_set_dimension(local->modelled)))
        return fail(error, ERROR_INPUT, "start the search afresh",
                    "the saved search belongs to other atoms or options");
    MinimumCycle cycle = {state, local, options};
    double change = 0;
    if (!try_next(&cycle, &change, error))
        return false;
    MicroiterationOptions step = microiteration_options(local, state, options, state->gradient);
    microiteration_step(&step, state);
    CycleFacts facts = {change, .restricted = state->step_length > STEP_WALL_AT * state->trust};
    return minimum_test_convergence(state, potential, options, facts, error);
}
