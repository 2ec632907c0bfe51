#include "ts/search.h"

#include "chem/geometry.h"
#include "math/matrix.h"
#include "math/vector.h"
#include "opt/frames.h"
#include "opt/microiteration.h"
#include "ts/dimer.h"
#include "ts/eigenbasis.h"
#include "ts/mode_guess.h"
#include "ts/schur_complement.h"

#define PROBE_LENGTH 0.004 /* bohr, for the atom that moves most */
#define STALE_AFTER 0.2    /* bohr: an atom's move that outdates the low level's Hessian */
/* The step counts on an environment at rest, so that relaxes further than in a minimisation. */
#define STRICTNESS 0.25
#define DIMER_LEAST_ANGLE 0.1
/* Probing ends once less than this of the mode is unprobed. */
#define NEW_IF_CONCAVE 0.2
#define NEW_IF_CONVEX 0.1
#define STEEP_CURVATURE 0.25 /* of the lowest mode's, if that is negative */
#define SAME_MODE 0.9        /* an overlap */

enum { MOST_PROBES = 12, MOST_FREE_PROBES = 60, MOST_DIMER_ROTATIONS = 4, CYCLES_WHILE_LOST = 3 };
enum { MOST_STEEP_PROBES = 3 }; /* in a cycle */

typedef struct {
    TsSearch *state;
    const TsSearchOptions *options;
    LocalModel *local;
    const Hessian *low_level;
    Eigenbasis *eigenbasis;
    double *direction; /* scratch, compact */
} TsCycle;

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
            STRICTNESS * minimum_micro_limit(options, cycle->local->modelled, base->gradient),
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

static bool build_eigenbasis(TsCycle *cycle, Error *error) {
    Minimum *base = cycle->state->base;
    eigenbasis_free(cycle->eigenbasis);
    QuadraticOptions model =
        local_model_quadratic(cycle->local, base->x, base->samples, cycle->options->base.update);
    cycle->eigenbasis =
        eigenbasis_new(cycle->local, &model, base->gradient, cycle->low_level, error);
    return cycle->eigenbasis && (cycle->eigenbasis->n_modes ||
                                 fail(error, ERROR_USAGE, "freeze fewer atoms",
                                      "nothing can move, so there is no transition state"));
}

/* The last direction followed, as amounts of unit length. False if there is none. */
static bool resolve_mode(TsCycle *cycle, double *amounts) {
    atom_set_gather(cycle->eigenbasis->set, cycle->state->mode, cycle->direction);
    eigenbasis_resolve(cycle->eigenbasis, cycle->direction, amounts);
    return vector_normalise(cycle->eigenbasis->n_modes, amounts) > 0;
}

/* With more coordinates than remembered steps, the model invents modes that curve down. */
static bool invents_modes(const TsCycle *cycle) {
    return atom_set_dimension(cycle->local->modelled) > (size_t)cycle->options->base.memory;
}

static size_t count_modes_below(const Eigenbasis *eigenbasis, double curvature) {
    size_t count = 0;
    while (count < eigenbasis->n_modes && eigenbasis->curvatures[count] < curvature)
        count++;
    return count;
}

static size_t count_steep_modes(const Eigenbasis *eigenbasis) {
    return count_modes_below(eigenbasis, STEEP_CURVATURE * fmin(eigenbasis->curvatures[0], 0));
}

static size_t followed_mode(TsCycle *cycle) {
    g_autofree double *amounts = vector_new(cycle->eigenbasis->n_modes);
    if (!resolve_mode(cycle, amounts))
        return 0;
    size_t count = cycle->eigenbasis->n_modes;
    if (!cycle->options->track_mode)
        count = invents_modes(cycle) ? count_steep_modes(cycle->eigenbasis)
                                     : count_modes_below(cycle->eigenbasis, 0);
    return cblas_idamax((int)MAX(count, 1), amounts, 1);
}

static bool knows_hessian(const TsCycle *cycle) {
    return cycle->state->first_high_level && cycle->state->base->n_cycles == 1;
}

/* The high level's gradient at x, from the first sample and the given Hessian. */
static void extrapolate(const TsCycle *cycle, const double *x, double *gradient) {
    const Hessian *hessian = cycle->state->first_high_level;
    const Minimum *base = cycle->state->base;
    size_t n = atom_set_dimension(hessian->set);
    g_autofree double *step = vector_new(n);
    g_autofree double *change = vector_new(n);
    for (int i = 0; i < hessian->set->size; i++)
        vec_put(
            step, i,
            vec_sub(vec_at(x, hessian->set->atoms[i]), vec_at(base->x, hessian->set->atoms[i])));
    matrix_apply(n, hessian->values, step, change);
    atom_set_scatter(cycle->local->modelled, g_array_index(base->samples, Sample, 0).gradient,
                     gradient);
    for (int i = 0; i < hessian->set->size; i++)
        vec_accumulate(gradient, hessian->set->atoms[i], 1, vec_at(change, i));
}

/* Spends a gradient beside the present geometry, along the modelled atoms' part of `direction`, and
 * gives the distance as a multiple of that in `scale`. */
static bool probe(TsCycle *cycle, const double *direction, double *scale, Error *error) {
    Minimum *base = cycle->state->base;
    const AtomSet *modelled = cycle->local->modelled;
    size_t n = 3 * (size_t)base->n_atoms;
    size_t dimension = atom_set_dimension(modelled);
    g_autofree double *x = vector_new(n);
    g_autofree double *gradient = vector_new(n);
    g_autofree double *part = vector_new(dimension);
    atom_set_scatter(cycle->eigenbasis->set, direction, x);
    atom_set_gather(modelled, x, part);
    *scale = PROBE_LENGTH / fmax(vector_largest(dimension, part), 1e-12);
    vector_assign(n, x, base->x);
    for (int i = 0; i < modelled->size; i++)
        vec_accumulate(x, modelled->atoms[i], *scale, vec_at(part, i));
    if (knows_hessian(cycle))
        extrapolate(cycle, x, gradient);
    else if (!carry_on(cycle->options->base.cancelled, error) ||
             !potential_high_level(cycle->local->potential, &(Point){x, 0, gradient}, 1, error))
        return false;
    Sample sample = {vector_new(dimension), vector_new(dimension), true};
    atom_set_gather(modelled, x, sample.x);
    atom_set_gather(modelled, gradient, sample.gradient);
    g_array_append_val(base->samples, sample);
    return true;
}

/* Davidson's method, with the model as its preconditioner: each probe goes along the part of the
 * model's followed mode that has not been probed yet. */
static bool find_mode(TsCycle *cycle, Error *error) {
    size_t n = cycle->eigenbasis->n;
    size_t m = cycle->eigenbasis->n_modes;
    g_autofree double *probed = matrix_new(MOST_PROBES, n);
    g_autofree double *basis = matrix_new(MOST_PROBES + 1, m);
    if (!resolve_mode(cycle, basis))
        mode_guess(cycle->eigenbasis, cycle->local, cycle->state->base->x, basis);
    cycle->state->probed_at = cycle->state->base->n_cycles;
    for (size_t count = 0; count < MIN(MOST_PROBES, m);) {
        double scale = 0;
        eigenbasis_combine(cycle->eigenbasis, basis + count * m, probed + count * n);
        if (!probe(cycle, probed + count * n, &scale, error) || !build_eigenbasis(cycle, error))
            return false;
        count++;
        for (size_t j = 0; j < count; j++) {
            eigenbasis_resolve(cycle->eigenbasis, probed + j * n, basis + j * m);
            basis_extend(m, basis, j);
        }
        size_t followed = followed_mode(cycle);
        for (size_t k = 0; k < m; k++)
            basis[count * m + k] = k == followed;
        double novelty = basis_extend(m, basis, count);
        if (novelty <
            (cycle->eigenbasis->curvatures[followed] < 0 ? NEW_IF_CONCAVE : NEW_IF_CONVEX))
            break;
    }
    return true;
}

/* Always a true difference of gradients. The model's own answer, once it is updated from the probe,
 * is just that, with the low level added. */
static bool dimer_product(const double *amounts, double *change, void *context, Error *error) {
    TsCycle *cycle = context;
    Minimum *base = cycle->state->base;
    const Eigenbasis *eigenbasis = cycle->eigenbasis;
    const AtomSet *modelled = cycle->local->modelled;
    double scale = 0;
    eigenbasis_combine(eigenbasis, amounts, cycle->direction);
    if (!probe(cycle, cycle->direction, &scale, error))
        return false;
    /* What the model got wrong there, added to what it expects. */
    const Sample *sample = &g_array_index(base->samples, Sample, base->samples->len - 1);
    size_t n = 3 * (size_t)base->n_atoms;
    g_autofree double *x = vector_copy(n, base->x);
    g_autofree double *residual = vector_new(n);
    atom_set_scatter(modelled, sample->x, x);
    quadratic_evaluate(eigenbasis->model, x, residual);
    for (int i = 0; i < modelled->size; i++)
        vec_accumulate(residual, modelled->atoms[i], -1, vec_at(sample->gradient, i));
    atom_set_gather(eigenbasis->set, residual, cycle->direction);
    eigenbasis_slopes(eigenbasis, cycle->direction, change);
    for (size_t k = 0; k < eigenbasis->n_modes; k++)
        change[k] = eigenbasis->curvatures[k] * amounts[k] - change[k] / scale;
    return true;
}

static void keep_mode(TsCycle *cycle, const double *amounts) {
    eigenbasis_combine(cycle->eigenbasis, amounts, cycle->direction);
    atom_set_scatter(cycle->eigenbasis->set, cycle->direction, cycle->state->mode);
}

/* Leaves the direction to climb in `axis`. */
static bool choose_axis(TsCycle *cycle, size_t followed, double *axis, Error *error) {
    const Eigenbasis *eigenbasis = cycle->eigenbasis;
    TsSearch *state = cycle->state;
    bool dimer = cycle->options->method == TS_DIMER;
    if (!dimer || state->probed_at == state->base->n_cycles) {
        axis[followed] = 1;
        state->curvature = eigenbasis->curvatures[followed];
        keep_mode(cycle, axis);
        return true;
    }
    DimerOptions rotation = {eigenbasis->n_modes,    dimer_product,     cycle,
                             eigenbasis->curvatures, DIMER_LEAST_ANGLE, MOST_DIMER_ROTATIONS};
    resolve_mode(cycle, axis);
    if (!dimer_rotate(&rotation, axis, &state->curvature, error))
        return false;
    keep_mode(cycle, axis);
    return true;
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
    size_t followed = followed_mode(cycle);
    if (!choose_axis(cycle, followed, axis, error))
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

/* Where probes cost nothing, the softest modes all get one. */
static bool probe_softest(TsCycle *cycle, Error *error) {
    const Eigenbasis *eigenbasis = cycle->eigenbasis;
    for (size_t k = 0; k < MIN(eigenbasis->n_modes, MOST_FREE_PROBES); k++)
        if (!probe(cycle, eigenbasis->modes + k * eigenbasis->n, &(double){0}, error))
            return false;
    return build_eigenbasis(cycle, error);
}

static bool orient(TsCycle *cycle, Error *error) {
    if (knows_hessian(cycle) && !probe_softest(cycle, error))
        return false;
    if (!cycle->options->orient_by_core || !cycle->low_level)
        return find_mode(cycle, error);
    cycle->low_level = NULL;
    if (!build_eigenbasis(cycle, error) || !find_mode(cycle, error))
        return false;
    atom_set_scatter(cycle->eigenbasis->set,
                     cycle->eigenbasis->modes + followed_mode(cycle) * cycle->eigenbasis->n,
                     cycle->state->mode);
    cycle->low_level = cycle->state->low_level;
    return build_eigenbasis(cycle, error);
}

static bool needs_probes(TsCycle *cycle) {
    const TsSearch *state = cycle->state;
    int since = state->base->n_cycles - state->probed_at;
    bool lost = cycle->options->method != TS_DIMER &&
                cycle->eigenbasis->curvatures[followed_mode(cycle)] >= 0;
    return !state->probed_at || since >= cycle->options->probe_every ||
           (lost && since >= CYCLES_WHILE_LOST);
}

/* Invented modes mix with the followed one until it is lost, and steps along them are too short to
 * correct them. So each steep mode that is not the last one followed gets a probe, and so does that
 * one if the model has lost it. */
static bool probe_steep_modes(TsCycle *cycle, Error *error) {
    const Eigenbasis *eigenbasis = cycle->eigenbasis;
    g_autofree double *amounts = vector_new(eigenbasis->n_modes);
    if (!invents_modes(cycle) || !resolve_mode(cycle, amounts))
        return true;
    guint n_samples = cycle->state->base->samples->len;
    if (vector_largest(eigenbasis->n_modes, amounts) < SAME_MODE &&
        !probe(cycle, cycle->direction, &(double){0}, error))
        return false;
    for (size_t k = 0; k < MIN(count_steep_modes(eigenbasis), MOST_STEEP_PROBES); k++)
        if (fabs(amounts[k]) < SAME_MODE &&
            !probe(cycle, eigenbasis->modes + k * eigenbasis->n, &(double){0}, error))
            return false;
    return cycle->state->base->samples->len == n_samples || build_eigenbasis(cycle, error);
}

static bool run_cycle(TsCycle *cycle, Error *error) {
    CycleFacts facts = {.climbs = true};
    return evaluate_next(cycle, &facts.change, error) && refresh_low_level(cycle, error) &&
           build_eigenbasis(cycle, error) &&
           (needs_probes(cycle) ? orient(cycle, error) : probe_steep_modes(cycle, error)) &&
           propose_next(cycle, &facts.restricted, error) &&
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
