#include "ts/search.h"

#include "chem/geometry.h"
#include "math/vector.h"
#include "opt/frames.h"
#include "opt/microiteration.h"
#include "opt/overshoot.h"
#include "ts/followed_mode.h"
#include "ts/schur_complement.h"

#define STALE_AFTER 0.2 /* bohr: an atom's move that outdates the low level's Hessian */
/* The step counts on an environment at rest, so that relaxes further than in a minimisation. */
#define STRICTNESS 0.25

TsSearch *ts_search_new(int n_atoms, const double *x, const double *mode) {
    size_t n = 3 * (size_t)n_atoms;
    TsSearch *state = g_new(TsSearch, 1);
    *state = (TsSearch){.base = minimum_new(n_atoms, x),
                        .mode = mode ? vector_copy(n, mode) : vector_new(n),
                        .low_level_x = vector_new(n)};
    return state;
}

void ts_search_free(TsSearch *state) {
    if (!state)
        return;
    minimum_free(state->base);
    g_free(state->mode);
    hessian_free(state->low_level);
    hessian_free(state->first_high_level);
    g_free(state->low_level_x);
    g_free(state);
}

void ts_search_restart(TsSearch *state, const double *x, const double *mode) {
    minimum_restart(state->base, x);
    vector_assign(3 * (size_t)state->base->n_atoms, state->mode, mode);
    state->probed_at = 0;
}

/* The low level's Hessian is not stored, but computed again. */
void ts_search_archive(Archive *archive, const Potential *potential, TsSearch *state) {
    minimum_archive(archive, potential, state->base);
    archive_movable(archive, potential, state->mode);
    archive_double(archive, &state->curvature);
    archive_double(archive, &state->gross_change);
    state->probed_at = archive_int(archive, state->probed_at);
}

static bool microiterates(const TsCycle *cycle) {
    return cycle->local->split && cycle->options->base.microiterations;
}

static void relax_next(TsCycle *cycle) {
    Minimum *base = cycle->state->base;
    const MinimumOptions *options = &cycle->options->base;
    if (microiterates(cycle))
        base->n_micro_steps += microiterate_environment(
            cycle->local->potential, base->next,
            STRICTNESS * minimum_micro_limit(options, cycle->local->modelled, base->gradient), base,
            options);
}

static void adjust_trust(TsSearch *state, const MinimumOptions *options, double change) {
    Minimum *base = state->base;
    double residual = fabs(change - base->forecast) - ENERGY_RESOLUTION;
    if (residual > 0.75 * state->gross_change)
        base->trust = fmax(fmax(base->step_length * 0.6, base->trust / 4), options->trust_min);
    else if (residual < 0.3 * state->gross_change && base->step_length > 0.7 * base->trust)
        base->trust = fmin(1.5 * base->trust, options->trust_max);
}

static bool evaluate_next(TsCycle *cycle, double *change, Error *error) {
    Minimum *base = cycle->state->base;
    size_t n = 3 * (size_t)base->n_atoms;
    g_autofree double *gradient = vector_new(n);
    Point point = {base->next, 0, gradient};
    bool restarts = base->step_length == 0;
    if (restarts && microiterates(cycle) &&
        !potential_refresh(cycle->local->potential, base->next, error))
        return false;
    if (restarts)
        relax_next(cycle);
    if (!potential_evaluate(cycle->local->potential, &point, 1, error))
        return false;
    bool first = base->n_cycles++ == 0 || restarts;
    *change = first ? INFINITY : point.energy - base->energy;
    if (!first && microiterates(cycle))
        overshoot_learn(base, cycle->local->potential, &point);
    if (first)
        base->trust = cycle->options->base.trust_start;
    else
        adjust_trust(cycle->state, &cycle->options->base, *change);
    minimum_add_sample(base, cycle->local, &cycle->options->base,
                       local_model_sample(cycle->local, base->next, gradient));
    minimum_accept(base, &point);
    return true;
}

static bool refresh_low_level(TsCycle *cycle, Error *error) {
    TsSearch *state = cycle->state;
    Potential *potential = cycle->local->potential;
    size_t n = 3 * (size_t)potential->n_atoms;
    g_autofree double *moved = vector_new(n);
    vector_subtract(n, moved, state->base->x, state->low_level_x);
    if (cycle->local->split &&
        (!state->low_level || !microiterates(cycle) || vector_largest(n, moved) > STALE_AFTER)) {
        hessian_free(state->low_level);
        vector_assign(n, state->low_level_x, state->base->x);
        state->low_level = microiterates(cycle)
                               ? schur_complement(potential, state->base->x, error)
                               : hessian_low_level(potential, state->base->x, potential->movable);
    }
    cycle->low_level = state->low_level;
    return state->low_level || !cycle->local->split;
}

/* The farthest that an atom moves. */
static double max_atom_displacement(const double *amounts, void *context) {
    TsCycle *cycle = context;
    double farthest = 0;
    eigenbasis_combine(cycle->eigenbasis, amounts, cycle->direction);
    for (int i = 0; i < cycle->eigenbasis->set->size; i++)
        farthest = fmax(farthest, vec_norm(vec_at(cycle->direction, i)));
    return farthest;
}

static void take_step(TsCycle *cycle, const double *amounts) {
    const Eigenbasis *eigenbasis = cycle->eigenbasis;
    Minimum *base = cycle->state->base;
    size_t n = 3 * (size_t)base->n_atoms;
    base->step_length = max_atom_displacement(amounts, cycle);
    base->forecast = cycle->state->gross_change = 0;
    for (size_t k = 0; k < eigenbasis->n_modes; k++) {
        double part =
            amounts[k] * (eigenbasis->slopes[k] + eigenbasis->curvatures[k] * amounts[k] / 2);
        base->forecast += part;
        cycle->state->gross_change += fabs(part);
    }
    g_autofree double *straight = vector_new(n);
    atom_set_scatter(eigenbasis->set, cycle->direction, straight);
    vector_assign(n, base->next, base->x);
    vector_add(n, base->next, 1, straight);
    atom_set_gather(cycle->local->modelled, straight, cycle->direction);
    internals_back_transform(quadratic_internals(eigenbasis->model), cycle->direction, base->next);
    relax_next(cycle);
}

static bool propose_next(TsCycle *cycle, bool *restricted, Error *error) {
    const Eigenbasis *eigenbasis = cycle->eigenbasis;
    g_autofree double *axis = vector_new(eigenbasis->n_modes);
    g_autofree double *amounts = vector_new(eigenbasis->n_modes);
    size_t followed = ts_followed_mode(cycle);
    if (!ts_choose_axis(cycle, followed, axis, error))
        return false;
    /* A second mode that curves down is more often the model's error than the surface's, and a
     * full step down it would crowd out the others. */
    for (size_t k = 0; k < eigenbasis->n_modes; k++)
        if (k != followed)
            eigenbasis->curvatures[k] = fabs(eigenbasis->curvatures[k]);
    RfoStepOptions step = {cycle->options->method,
                           eigenbasis->n_modes,
                           eigenbasis->curvatures,
                           eigenbasis->slopes,
                           followed,
                           axis,
                           cycle->state->curvature,
                           max_atom_displacement,
                           cycle,
                           cycle->state->base->trust};
    *restricted = rfo_step(&step, amounts);
    take_step(cycle, amounts);
    return true;
}

static bool run_cycle(TsCycle *cycle, Error *error) {
    CycleFacts facts = {.climbs = true};
    return evaluate_next(cycle, &facts.change, error) && refresh_low_level(cycle, error) &&
           ts_find_modes(cycle, error) && propose_next(cycle, &facts.restricted, error) &&
           minimum_test_convergence(cycle->state->base, cycle->local->potential,
                                    &cycle->options->base, facts, error);
}

bool ts_search_cycle(TsSearch *state, Potential *potential, const TsSearchOptions *options,
                     Error *error) {
    g_autoptr(LocalModel) local = local_model_new(potential, true, options->base.coordinates);
    g_autofree double *direction = vector_new(3 * (size_t)potential->n_atoms);
    TsCycle cycle = {.state = state, .options = options, .local = local, .direction = direction};
    bool ok = run_cycle(&cycle, error);
    eigenbasis_free(cycle.eigenbasis);
    return ok;
}
