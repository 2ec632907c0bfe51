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
#define STALE_AFTER 0.2    /* bohr: the cheap Hessian is made again once an atom is this far off */
#define DIMER_LEAST_ANGLE 0.1
/* Probing ends once less than this of the mode is unprobed. */
#define NEW_IF_CONCAVE 0.2
#define NEW_IF_CONVEX 0.1

enum { MOST_PROBES = 12, MOST_DIMER_TURNS = 4, CYCLES_WHILE_LOST = 3 };

typedef struct {
    Saddle *state;
    const SaddleSettings *settings;
    Local *local;
    const Hessian *cheap;
    Terrain *land;
    double *direction; /* scratch, compact */
} Cycle;

Saddle *saddle_new(int n_atoms, const double *x, const double *mode) {
    size_t n = 3 * (size_t)n_atoms;
    Saddle *state = g_new(Saddle, 1);
    *state = (Saddle){.walk = minimum_new(n_atoms, x),
                      .mode = mode ? vector_copy(n, mode) : vector_new(n),
                      .cheap_x = vector_new(n)};
    return state;
}

void saddle_free(Saddle *state) {
    if (!state)
        return;
    minimum_free(state->walk);
    g_free(state->mode);
    hessian_free(state->cheap);
    g_free(state->cheap_x);
    g_free(state);
}

void saddle_restart(Saddle *state, const double *x, const double *mode) {
    minimum_restart(state->walk, x);
    vector_assign(3 * (size_t)state->walk->n_atoms, state->mode, mode);
    state->probed_at = 0;
}

/* The cheap Hessian is simply made again. */
void saddle_archive(Archive *archive, const Potential *potential, Saddle *state) {
    minimum_archive(archive, potential, state->walk);
    archive_movable(archive, potential, state->mode);
    archive_double(archive, &state->curvature);
    archive_double(archive, &state->swing);
    state->probed_at = archive_int(archive, state->probed_at);
}

static bool follows(const Cycle *cycle) {
    return cycle->local->split && cycle->settings->walk.microiterations;
}

static void relax_next(Cycle *cycle) {
    Minimum *walk = cycle->state->walk;
    const MinimumSettings *settings = &cycle->settings->walk;
    if (follows(cycle))
        walk->n_micro_steps += step_relax_environment(
            cycle->local->potential, walk->next,
            minimum_micro_limit(settings, cycle->local->modelled, walk->gradient), settings);
}

static void adjust_trust(Saddle *state, const MinimumSettings *settings, double change) {
    Minimum *walk = state->walk;
    double miss = fabs(change - walk->forecast) - ENERGY_RESOLUTION;
    if (miss > 0.75 * state->swing)
        walk->trust = fmax(fmax(walk->reach * 0.6, walk->trust / 4), settings->trust_min);
    else if (miss < 0.3 * state->swing && walk->reach > 0.7 * walk->trust)
        walk->trust = fmin(1.5 * walk->trust, settings->trust_max);
}

static bool move_on(Cycle *cycle, double *change, Error *error) {
    Minimum *walk = cycle->state->walk;
    size_t n = 3 * (size_t)walk->n_atoms;
    g_autofree double *gradient = vector_new(n);
    Point point = {walk->next, 0, gradient};
    if (walk->reach == 0)
        relax_next(cycle);
    if (!potential_evaluate(cycle->local->potential, &point, 1, error))
        return false;
    bool first = walk->n_cycles++ == 0 || walk->reach == 0;
    *change = first ? INFINITY : point.energy - walk->energy;
    if (first)
        walk->trust = cycle->settings->walk.trust_start;
    else
        adjust_trust(cycle->state, &cycle->settings->walk, *change);
    minimum_remember(walk, cycle->local, &cycle->settings->walk,
                     local_sample(cycle->local, walk->next, gradient));
    minimum_accept(walk, &point);
    return true;
}

static bool refresh_cheap(Cycle *cycle, Error *error) {
    Saddle *state = cycle->state;
    Potential *potential = cycle->local->potential;
    size_t n = 3 * (size_t)potential->n_atoms;
    g_autofree double *moved = vector_new(n);
    vector_subtract(n, moved, state->walk->x, state->cheap_x);
    if (cycle->local->split &&
        (!state->cheap || !follows(cycle) || vector_largest(n, moved) > STALE_AFTER)) {
        hessian_free(state->cheap);
        vector_assign(n, state->cheap_x, state->walk->x);
        state->cheap = follows(cycle)
                           ? response_hessian(potential, state->walk->x, error)
                           : hessian_cheap(potential, state->walk->x, potential->movable);
    }
    cycle->cheap = state->cheap;
    return state->cheap || !cycle->local->split;
}

static bool survey(Cycle *cycle, Error *error) {
    Minimum *walk = cycle->state->walk;
    terrain_free(cycle->land);
    QuadraticPlan plan =
        local_plan(cycle->local, walk->x, walk->samples, cycle->settings->walk.update);
    cycle->land = terrain_new(cycle->local, &plan, walk->gradient, cycle->cheap, error);
    return cycle->land && (cycle->land->n_modes || fail(error, ERROR_USAGE, "freeze fewer atoms",
                                                        "nothing can move, so there is no saddle"));
}

/* The last direction followed, as amounts of unit length. False if there is none. */
static bool resolve_mode(Cycle *cycle, double *amounts) {
    atom_set_gather(cycle->land->set, cycle->state->mode, cycle->direction);
    terrain_resolve(cycle->land, cycle->direction, amounts);
    return vector_normalise(cycle->land->n_modes, amounts) > 0;
}

static size_t followed_mode(Cycle *cycle) {
    g_autofree double *amounts = vector_new(cycle->land->n_modes);
    if (!resolve_mode(cycle, amounts))
        return 0;
    size_t count = cycle->land->n_modes;
    if (!cycle->settings->track_mode) {
        count = 1;
        while (count < cycle->land->n_modes && cycle->land->curvatures[count] < 0)
            count++;
    }
    return cblas_idamax((int)count, amounts, 1);
}

/* Spends a gradient beside the present geometry, along the modelled atoms' part of `direction`,
 * and returns the sample's distance as a multiple of that. */
static bool probe(Cycle *cycle, const double *direction, double *scale, Error *error) {
    Minimum *walk = cycle->state->walk;
    const AtomSet *modelled = cycle->local->modelled;
    size_t n = 3 * (size_t)walk->n_atoms;
    size_t dimension = atom_set_dimension(modelled);
    g_autofree double *x = vector_new(n);
    g_autofree double *gradient = vector_new(n);
    g_autofree double *part = vector_new(dimension);
    atom_set_scatter(cycle->land->set, direction, x);
    atom_set_gather(modelled, x, part);
    *scale = PROBE_LENGTH / fmax(vector_largest(dimension, part), 1e-12);
    vector_assign(n, x, walk->x);
    for (int i = 0; i < modelled->size; i++)
        vec_accumulate(x, modelled->atoms[i], *scale, vec_at(part, i));
    if (!carry_on(cycle->settings->walk.cancelled, error) ||
        !potential_costly(cycle->local->potential, &(Point){x, 0, gradient}, 1, error))
        return false;
    Sample sample = {vector_new(dimension), vector_new(dimension), true};
    atom_set_gather(modelled, x, sample.x);
    atom_set_gather(modelled, gradient, sample.gradient);
    g_array_append_val(walk->samples, sample);
    return true;
}

/* Davidson's method, with the model as its preconditioner: each probe goes along the part of the
 * model's followed mode that has not been probed yet. */
static bool find_mode(Cycle *cycle, Error *error) {
    size_t n = cycle->land->n;
    size_t m = cycle->land->n_modes;
    g_autofree double *probed = matrix_new(MOST_PROBES, n);
    g_autofree double *basis = matrix_new(MOST_PROBES + 1, m);
    if (!resolve_mode(cycle, basis))
        mode_guess(cycle->land, cycle->local, cycle->state->walk->x, basis);
    cycle->state->probed_at = cycle->state->walk->n_cycles;
    for (size_t count = 0; count < MIN(MOST_PROBES, m);) {
        double scale = 0;
        terrain_combine(cycle->land, basis + count * m, probed + count * n);
        if (!probe(cycle, probed + count * n, &scale, error) || !survey(cycle, error))
            return false;
        count++;
        for (size_t j = 0; j < count; j++) {
            terrain_resolve(cycle->land, probed + j * n, basis + j * m);
            basis_extend(m, basis, j);
        }
        size_t followed = followed_mode(cycle);
        for (size_t k = 0; k < m; k++)
            basis[count * m + k] = k == followed;
        double novelty = basis_extend(m, basis, count);
        if (novelty < (cycle->land->curvatures[followed] < 0 ? NEW_IF_CONCAVE : NEW_IF_CONVEX))
            break;
    }
    return true;
}

/* Always a true difference of gradients. The model's own answer, once it has learnt the probe, is
 * just that, with the cheap part added. */
static bool dimer_product(const double *amounts, double *change, void *context, Error *error) {
    Cycle *cycle = context;
    Minimum *walk = cycle->state->walk;
    const Terrain *land = cycle->land;
    const AtomSet *modelled = cycle->local->modelled;
    double scale = 0;
    terrain_combine(land, amounts, cycle->direction);
    if (!probe(cycle, cycle->direction, &scale, error))
        return false;
    /* What the model got wrong there, added to what it expects. */
    const Sample *sample = &g_array_index(walk->samples, Sample, walk->samples->len - 1);
    size_t n = 3 * (size_t)walk->n_atoms;
    g_autofree double *x = vector_copy(n, walk->x);
    g_autofree double *miss = vector_new(n);
    atom_set_scatter(modelled, sample->x, x);
    quadratic_evaluate(land->model, x, miss);
    for (int i = 0; i < modelled->size; i++)
        vec_accumulate(miss, modelled->atoms[i], -1, vec_at(sample->gradient, i));
    atom_set_gather(land->set, miss, cycle->direction);
    terrain_slopes(land, cycle->direction, change);
    for (size_t k = 0; k < land->n_modes; k++)
        change[k] = land->curvatures[k] * amounts[k] - change[k] / scale;
    return true;
}

static void keep_mode(Cycle *cycle, const double *amounts) {
    terrain_combine(cycle->land, amounts, cycle->direction);
    atom_set_scatter(cycle->land->set, cycle->direction, cycle->state->mode);
}

/* Leaves the direction to climb in `axis`. */
static bool choose_axis(Cycle *cycle, size_t followed, double *axis, Error *error) {
    const Terrain *land = cycle->land;
    Saddle *state = cycle->state;
    bool dimer = cycle->settings->method == SADDLE_DIMER;
    if (!dimer || state->probed_at == state->walk->n_cycles) {
        axis[followed] = 1;
        state->curvature = land->curvatures[followed];
        keep_mode(cycle, axis);
        return true;
    }
    DimerPlan plan = {land->n_modes,    dimer_product,     cycle,
                      land->curvatures, DIMER_LEAST_ANGLE, MOST_DIMER_TURNS};
    resolve_mode(cycle, axis);
    if (!dimer_rotate(&plan, axis, &state->curvature, error))
        return false;
    keep_mode(cycle, axis);
    return true;
}

/* The farthest that an atom moves. */
static double step_length(const double *amounts, void *context) {
    Cycle *cycle = context;
    double farthest = 0;
    terrain_combine(cycle->land, amounts, cycle->direction);
    for (int i = 0; i < cycle->land->set->size; i++)
        farthest = fmax(farthest, vec_norm(vec_at(cycle->direction, i)));
    return farthest;
}

static void take_step(Cycle *cycle, const double *amounts) {
    const Terrain *land = cycle->land;
    Minimum *walk = cycle->state->walk;
    size_t n = 3 * (size_t)walk->n_atoms;
    walk->reach = step_length(amounts, cycle);
    walk->forecast = cycle->state->swing = 0;
    for (size_t k = 0; k < land->n_modes; k++) {
        double part = amounts[k] * (land->slopes[k] + land->curvatures[k] * amounts[k] / 2);
        walk->forecast += part;
        cycle->state->swing += fabs(part);
    }
    g_autofree double *straight = vector_new(n);
    atom_set_scatter(land->set, cycle->direction, straight);
    vector_assign(n, walk->next, walk->x);
    vector_add(n, walk->next, 1, straight);
    atom_set_gather(cycle->local->modelled, straight, cycle->direction);
    chart_follow(quadratic_chart(land->model), cycle->direction, walk->next);
    relax_next(cycle);
}

static bool propose_next(Cycle *cycle, bool *cut_short, Error *error) {
    const Terrain *land = cycle->land;
    g_autofree double *axis = vector_new(land->n_modes);
    g_autofree double *amounts = vector_new(land->n_modes);
    size_t followed = followed_mode(cycle);
    if (!choose_axis(cycle, followed, axis, error))
        return false;
    /* A second mode that curves down is more often the model's error than the surface's, and a
     * full step down it would crowd out the others. */
    for (size_t k = 0; k < land->n_modes; k++)
        if (k != followed)
            land->curvatures[k] = fabs(land->curvatures[k]);
    SaddleStepPlan plan = {cycle->settings->method,
                           land->n_modes,
                           land->curvatures,
                           land->slopes,
                           followed,
                           axis,
                           cycle->state->curvature,
                           step_length,
                           cycle,
                           cycle->state->walk->trust};
    *cut_short = saddle_step(&plan, amounts);
    take_step(cycle, amounts);
    return true;
}

static bool orient(Cycle *cycle, Error *error) {
    if (!cycle->settings->orient_by_core || !cycle->cheap)
        return find_mode(cycle, error);
    cycle->cheap = NULL;
    if (!survey(cycle, error) || !find_mode(cycle, error))
        return false;
    atom_set_scatter(cycle->land->set, cycle->land->modes + followed_mode(cycle) * cycle->land->n,
                     cycle->state->mode);
    cycle->cheap = cycle->state->cheap;
    return survey(cycle, error);
}

static bool needs_probes(Cycle *cycle) {
    const Saddle *state = cycle->state;
    int since = state->walk->n_cycles - state->probed_at;
    bool lost = cycle->settings->method != SADDLE_DIMER &&
                cycle->land->curvatures[followed_mode(cycle)] >= 0;
    return !state->probed_at || since >= cycle->settings->probe_every ||
           (lost && since >= CYCLES_WHILE_LOST);
}

static bool run_cycle(Cycle *cycle, Error *error) {
    double change = 0;
    bool cut_short = false;
    return move_on(cycle, &change, error) && refresh_cheap(cycle, error) && survey(cycle, error) &&
           (!needs_probes(cycle) || orient(cycle, error)) &&
           propose_next(cycle, &cut_short, error) &&
           minimum_judge(cycle->state->walk, cycle->local->potential, &cycle->settings->walk,
                         change, cut_short, error);
}

bool saddle_cycle(Saddle *state, Potential *potential, const SaddleSettings *settings,
                  Error *error) {
    g_autoptr(Local) local = local_new(potential, true, settings->walk.coordinates);
    g_autofree double *direction = vector_new(3 * (size_t)potential->n_atoms);
    Cycle cycle = {.state = state, .settings = settings, .local = local, .direction = direction};
    bool ok = run_cycle(&cycle, error);
    terrain_free(cycle.land);
    return ok;
}
