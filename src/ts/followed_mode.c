#include "ts/followed_mode.h"

#include "chem/geometry.h"
#include "math/matrix.h"
#include "math/vector.h"
#include "ts/dimer.h"
#include "ts/mode_guess.h"

#define PROBE_LENGTH 0.004 /* bohr, for the atom that moves most */
#define DIMER_LEAST_ANGLE 0.1
/* Probing ends once less than this of the mode is unprobed. */
#define NEW_IF_CONCAVE 0.2
#define NEW_IF_CONVEX 0.1
#define STEEP_CURVATURE 0.25 /* of the lowest mode's, if that is negative */
#define SAME_MODE 0.9        /* an overlap */

enum { MOST_PROBES = 12, MOST_FREE_PROBES = 60, MOST_DIMER_ROTATIONS = 4, CYCLES_WHILE_LOST = 3 };
enum { MOST_STEEP_PROBES = 3 }; /* in a cycle */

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

size_t ts_followed_mode(TsCycle *cycle) {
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
        size_t followed = ts_followed_mode(cycle);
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

bool ts_choose_axis(TsCycle *cycle, size_t followed, double *axis, Error *error) {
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
                     cycle->eigenbasis->modes + ts_followed_mode(cycle) * cycle->eigenbasis->n,
                     cycle->state->mode);
    cycle->low_level = cycle->state->low_level;
    return build_eigenbasis(cycle, error);
}

static bool needs_probes(TsCycle *cycle) {
    const TsSearch *state = cycle->state;
    int since = state->base->n_cycles - state->probed_at;
    bool lost = cycle->options->method != TS_DIMER &&
                cycle->eigenbasis->curvatures[ts_followed_mode(cycle)] >= 0;
    return !state->probed_at || since >= cycle->options->probe_every ||
           (lost && since >= CYCLES_WHILE_LOST);
}

/* Invented modes mix with the followed one until it is lost, and steps along them are too short to
 * correct them. So each steep mode that is not the last one followed gets a probe, and so does that
 * one if the model has lost it and no dimer is about to measure it. */
static bool probe_steep_modes(TsCycle *cycle, Error *error) {
    const Eigenbasis *eigenbasis = cycle->eigenbasis;
    g_autofree double *amounts = vector_new(eigenbasis->n_modes);
    if (!invents_modes(cycle) || !resolve_mode(cycle, amounts))
        return true;
    guint n_samples = cycle->state->base->samples->len;
    if (cycle->options->method != TS_DIMER &&
        vector_largest(eigenbasis->n_modes, amounts) < SAME_MODE &&
        !probe(cycle, cycle->direction, &(double){0}, error))
        return false;
    for (size_t k = 0; k < MIN(count_steep_modes(eigenbasis), MOST_STEEP_PROBES); k++)
        if (fabs(amounts[k]) < SAME_MODE &&
            !probe(cycle, eigenbasis->modes + k * eigenbasis->n, &(double){0}, error))
            return false;
    return cycle->state->base->samples->len == n_samples || build_eigenbasis(cycle, error);
}

bool ts_find_modes(TsCycle *cycle, Error *error) {
    return build_eigenbasis(cycle, error) &&
           (needs_probes(cycle) ? orient(cycle, error) : probe_steep_modes(cycle, error));
}
