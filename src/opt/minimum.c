#include "opt/minimum.h"

#include "chem/geometry.h"
#include "math/vector.h"
#include "opt/microiteration.h"

/* The surrogate is relaxed to this fraction of the force on the core, or of the limit if larger. */
#define MICRO_FRACTION 0.03

/* One cycle's view of the problem. */
typedef struct {
    Minimum *state;
    LocalModel *local;
    const MinimumOptions *options;
} MinimumCycle;

void minimum_add_sample(Minimum *state, const LocalModel *local, const MinimumOptions *options,
                        Sample sample) {
    state->sample_dimension = atom_set_dimension(local->modelled);
    g_array_append_val(state->samples, sample);
    while (state->samples->len - 1 > (guint)options->memory)
        g_array_remove_index(state->samples, 0);
}

void minimum_accept(Minimum *state, const Point *point) {
    vector_assign(3 * (size_t)state->n_atoms, state->x, point->x);
    vector_assign(3 * (size_t)state->n_atoms, state->gradient, point->gradient);
    state->energy = point->energy;
    g_array_append_val(state->energies, state->energy);
}

void minimum_restart(Minimum *state, const double *x) {
    vector_assign(3 * (size_t)state->n_atoms, state->next, x);
    state->status = MINIMUM_RUNNING;
    state->step_length = 0;
}

static void add_sample(MinimumCycle *cycle, const double *x, const double *gradient) {
    minimum_add_sample(cycle->state, cycle->local, cycle->options,
                       local_model_sample(cycle->local, x, gradient));
}

static void adjust_trust(Minimum *state, const MinimumOptions *options, double change) {
    if (change > ENERGY_RESOLUTION + 0.25 * state->forecast)
        state->trust = fmax(fmax(state->step_length / 2, state->trust / 4), options->trust_min);
    else if (change < ENERGY_RESOLUTION + 0.75 * state->forecast &&
             state->step_length > 0.7 * state->trust)
        state->trust = fmin(2 * state->trust, options->trust_max);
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
    if (first)
        state->trust = cycle->options->trust_start;
    else
        adjust_trust(state, cycle->options, *change);
    add_sample(cycle, state->next, gradient);
    if (first || !cycle->options->reject_uphill || *change <= ENERGY_RESOLUTION) {
        minimum_accept(state, &point);
        return true;
    }
    add_sample(cycle, state->x, state->gradient);
    g_array_append_val(state->energies, state->energy);
    return !stuck || fail(error, ERROR_ZERO_STEP, "try the other --opt-mode, or --no-reject-uphill",
                          "even the shortest step raises the energy, in cycle %d", state->n_cycles);
}

double minimum_micro_limit(const MinimumOptions *options, const AtomSet *modelled,
                           const double *gradient) {
    double force = fmax(options->preset->limits.max_force, 1e-7);
    double scale =
        fmin(1, options->preset->limits.max_step / (4 * force)); /* baker's are tighter */
    force *= fmax(scale, 0.25);
    for (int i = 0; i < modelled->size; i++)
        force = fmax(force, vec_norm(vec_at(gradient, modelled->atoms[i])));
    double limit = MICRO_FRACTION * fmin(force, 0.03);
    return options->micro_preset ? fmin(limit, options->micro_preset->limits.rms_force) : limit;
}

static bool on_plateau(const Minimum *state, const MinimumOptions *options) {
    guint window = (guint)MAX(options->plateau_window, 2);
    if (!options->plateau_window || state->energies->len < window)
        return false;
    double lowest = INFINITY;
    double highest = -INFINITY;
    for (guint i = state->energies->len - window; i < state->energies->len; i++) {
        lowest = fmin(lowest, g_array_index(state->energies, double, i));
        highest = fmax(highest, g_array_index(state->energies, double, i));
    }
    return highest - lowest < options->plateau_range;
}

bool minimum_test_convergence(Minimum *state, const Potential *potential,
                              const MinimumOptions *options, double change, bool restricted,
                              Error *error) {
    if (!carry_on(options->cancelled, error))
        return false;
    size_t n = 3 * (size_t)state->n_atoms;
    g_autofree double *step = vector_new(n);
    vector_subtract(n, step, state->next, state->x);
    state->measures = measures_of(potential, state->gradient, step);
    if (!isfinite(state->measures.rms_force + state->measures.rms_step))
        return fail(error, ERROR_SEARCH, "look for atoms that clash",
                    "the step of cycle %d is not finite", state->n_cycles);
    /* A step that the trust radius cut short does not show that the minimum is near. */
    restricted &= state->trust > options->trust_min;
    if (!restricted && preset_is_met(options->preset, state->measures, change))
        state->status = MINIMUM_CONVERGED;
    else if (on_plateau(state, options))
        state->status = MINIMUM_STALLED;
    else if (state->n_cycles >= options->max_cycles)
        state->status = MINIMUM_OUT_OF_CYCLES;
    else if (sqrt(vector_dot(n, step, step)) < options->min_step &&
             options->preset->limits.max_force > 0 &&
             !preset_is_met(options->preset, state->measures, 0))
        return fail(error, ERROR_ZERO_STEP, "try the other --opt-mode, or a looser --thresh",
                    "the step has shrunk to zero in cycle %d, before convergence", state->n_cycles);
    return true;
}

bool minimum_cycle(Minimum *state, Potential *potential, const MinimumOptions *options,
                   Error *error) {
    g_autoptr(LocalModel) local =
        local_model_new(potential, options->microiterations, options->coordinates);
    if (state->n_atoms != potential->n_atoms ||
        (state->n_cycles && state->sample_dimension != atom_set_dimension(local->modelled)))
        return fail(error, ERROR_INPUT, "start the search afresh",
                    "the saved search belongs to other atoms or settings");
    MinimumCycle cycle = {state, local, options};
    double change = 0;
    if (!try_next(&cycle, &change, error))
        return false;
    MicroiterationOptions step = microiteration_options(local, state, options, state->gradient);
    microiteration_step(&step, state);
    return minimum_test_convergence(state, potential, options, change,
                                    state->step_length > STEP_WALL_AT * state->trust, error);
}
