#include "path/irc.h"

#include "chem/element.h"
#include "chem/geometry.h"
#include "chem/rigid_motions.h"
#include "math/vector.h"
#include "opt/frames.h"
#include "vib/vibrations.h"

#define LONGEST_FIRST_STEP 3.0 /* step lengths */
#define NOISE_WAVENUMBER 5.0   /* 1/cm: a Hessian cannot tell the sign of a softer mode */

/* An updated Hessian that is not positive definite is trusted for this many steps. */
enum { TRUSTED_STEPS = 10 };
enum { MOST_RETREATS = 3 };
/* The Hessian is positive definite on the near side of a shoulder too, so it is looked at only when
 * the gradient has gone on shrinking for this many steps. */
enum { SMALL_GRADIENT_STEPS = 5 };

/* The low level plus one expansion of the high level, or a blend of two. */
typedef struct {
    Potential *potential;
    const AtomSet *movable;
    const Expansion *first, *second;
    double *x, *gradient; /* [n_atoms][3] */
} IrcSurrogate;

/* Centres the low level on the point. Takes ownership of the Hessian. */
static Expansion expand(Potential *potential, const Point *point, Hessian *hessian) {
    size_t size = 3 * (size_t)potential->n_atoms;
    size_t n = atom_set_dimension(hessian->set);
    g_autofree double *rest = vector_new(size);
    Point low_level = {point->x, 0, rest};
    if (potential_has_low_level(potential))
        potential->ops->low_level_exact(potential, &low_level);
    vector_subtract(size, rest, point->gradient, rest);
    Expansion expansion = {vector_new(n), vector_new(n), point->energy - low_level.energy, hessian};
    atom_set_gather(hessian->set, point->x, expansion.x);
    atom_set_gather(hessian->set, rest, expansion.gradient);
    return expansion;
}

static void clear_expansion(Expansion *expansion) {
    g_free(expansion->x);
    g_free(expansion->gradient);
    hessian_free(expansion->hessian);
}

static Hessian *copy_for_core(const Potential *potential, const Hessian *high_level) {
    Hessian *copy = hessian_new(potential->n_atoms, potential->movable, potential->core);
    hessian_add(copy, 1, high_level);
    return copy;
}

Irc *irc_new(Potential *potential, const Point *ts, const Hessian *high_level,
             const double *direction, double curvature, const IrcOptions *options) {
    size_t n = 3 * (size_t)potential->n_atoms;
    Irc *state = g_new(Irc, 1);
    *state = (Irc){.x = vector_copy(n, ts->x),
                   .energy = ts->energy,
                   .next = vector_copy(n, ts->x),
                   .corrected = vector_copy(n, ts->x),
                   .high_level = expand(potential, ts, copy_for_core(potential, high_level)),
                   .hessian_at = -TRUSTED_STEPS};
    vector_add(
        n, state->next,
        fmin(sqrt(-2 * options->first_fall / curvature), LONGEST_FIRST_STEP * options->step_length),
        direction);
    return state;
}

void irc_free(Irc *state) {
    if (!state)
        return;
    g_free(state->x);
    g_free(state->next);
    g_free(state->corrected);
    clear_expansion(&state->high_level);
    g_free(state);
}

void irc_archive(Archive *archive, const Potential *potential, Irc *state) {
    size_t n = atom_set_dimension(state->high_level.hessian->set);
    double *numbers[] = {&state->energy, &state->measures.rms_force, &state->high_level.energy,
                         &state->integrator.speed, &state->integrator.max_curvature};
    state->status = (IrcStatus)archive_int(archive, (int)state->status);
    state->n_steps = archive_int(archive, state->n_steps);
    state->n_retreats = archive_int(archive, state->n_retreats);
    state->n_small_gradients = archive_int(archive, state->n_small_gradients);
    state->has_been_steep = archive_int(archive, state->has_been_steep);
    state->hessian_at = archive_int(archive, state->hessian_at);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        archive_double(archive, numbers[i]);
    archive_movable(archive, potential, state->x);
    archive_movable(archive, potential, state->next);
    archive_movable(archive, potential, state->corrected);
    archive_doubles(archive, state->high_level.x, n);
    archive_doubles(archive, state->high_level.gradient, n);
    archive_doubles(archive, state->high_level.hessian->values, n * n);
}

/* Also gives the displacement from the expansion's centre. */
static double taylor(const Expansion *expansion, const double *x, double *shift, double *gradient) {
    size_t n = atom_set_dimension(expansion->hessian->set);
    atom_set_gather(expansion->hessian->set, x, shift);
    vector_add(n, shift, -1, expansion->x);
    matrix_apply(n, expansion->hessian->values, shift, gradient);
    double energy = expansion->energy + vector_dot(n, shift, expansion->gradient) +
                    vector_dot(n, shift, gradient) / 2;
    vector_add(n, gradient, 1, expansion->gradient);
    return energy;
}

/* The distance-weighted interpolant, with weights 1 / distance^2. */
static double high_level_energy(const IrcSurrogate *surface, double *gradient) {
    size_t n = atom_set_dimension(surface->first->hessian->set);
    g_autofree double *storage = vector_new(3 * n);
    double *shift[] = {storage, storage + n};
    double *other = storage + 2 * n;
    double energy = taylor(surface->first, surface->x, shift[0], gradient);
    if (!surface->second)
        return energy;
    double excess = taylor(surface->second, surface->x, shift[1], other) - energy;
    double near = vector_dot(n, shift[0], shift[0]);
    double sum = near + vector_dot(n, shift[1], shift[1]) + 1e-30;
    double weight = near / sum;
    vector_scale(n, gradient, 1 - weight);
    vector_add(n, gradient, weight, other);
    vector_add(n, gradient, 2 * excess * (1 - weight) / sum, shift[0]);
    vector_add(n, gradient, -2 * excess * weight / sum, shift[1]);
    return energy + weight * excess;
}

/* An updated Hessian does not know that a free molecule feels no net force or torque. */
static void drop_rigid_part(const IrcSurrogate *surface, double *compact_gradient) {
    const Potential *potential = surface->potential;
    size_t n = atom_set_dimension(surface->movable);
    g_autofree double *rigid = matrix_new(MAX_RIGID_MOTIONS, n);
    g_autofree double *roots = vector_new(n / 3);
    for (int i = 0; i < surface->movable->size; i++)
        roots[i] = sqrt(element_mass(potential->numbers[surface->movable->atoms[i]]));
    size_t count = rigid_motions(potential->n_atoms, surface->x, potential->movable,
                                 surface->movable, roots, rigid);
    for (size_t i = 0; i < n; i++)
        compact_gradient[i] /= roots[i / 3];
    basis_project_out(n, rigid, count, compact_gradient);
    for (size_t i = 0; i < n; i++)
        compact_gradient[i] *= roots[i / 3];
}

static double surface_energy(const double *compact_x, double *compact_gradient, void *context) {
    IrcSurrogate *surface = context;
    const AtomSet *core = surface->first->hessian->set;
    g_autofree double *high_level = vector_new(atom_set_dimension(core));
    Point low_level = {surface->x, 0, surface->gradient};
    atom_set_scatter(surface->movable, compact_x, surface->x);
    if (potential_has_low_level(surface->potential))
        surface->potential->ops->low_level_approximate(surface->potential, &low_level);
    atom_set_gather(surface->movable, surface->gradient, compact_gradient);
    double energy = low_level.energy + high_level_energy(surface, high_level);
    for (int i = 0; i < core->size; i++)
        vec_accumulate(compact_gradient, surface->movable->slot[core->atoms[i]], 1,
                       vec_at(high_level, i));
    if (!potential_has_low_level(surface->potential))
        drop_rigid_part(surface, compact_gradient);
    return energy;
}

/* Moves x by one step: with one expansion as the predictor, with two as the corrector. */
static void integrate(Potential *potential, const Expansion *first, const Expansion *second,
                      double length, IntegratorState *integrator, double *x) {
    g_autoptr(AtomSet) movable =
        atom_set_new(potential->n_atoms, potential->movable, potential->movable);
    size_t n = atom_set_dimension(movable);
    g_autofree double *gradient = vector_new(3 * (size_t)potential->n_atoms);
    g_autofree double *inverse_masses = vector_new(n);
    g_autofree double *compact = vector_new(n);
    for (size_t i = 0; i < n; i++)
        inverse_masses[i] = 1 / element_mass(potential->numbers[movable->atoms[i / 3]]);
    IrcSurrogate surface = {potential, movable, first, second, x, gradient};
    atom_set_gather(movable, x, compact);
    irc_integrate(&(IntegratorOptions){n, surface_energy, &surface, inverse_masses, second != NULL},
                  length, integrator, compact);
    atom_set_scatter(movable, compact, x);
}

static double current_step_length(const Irc *state, const IrcOptions *options) {
    return ldexp(options->step_length, -state->n_retreats);
}

/* Updates an expansion's Hessian from the gradient of another. */
static void update_hessian(Expansion *expansion, const Expansion *other) {
    size_t n = atom_set_dimension(expansion->hessian->set);
    g_autofree double *s = vector_new(n);
    g_autofree double *y = vector_new(n);
    vector_subtract(n, s, expansion->x, other->x);
    vector_subtract(n, y, expansion->gradient, other->gradient);
    hessian_update(expansion->hessian, s, y);
}

static void centre_low_level(Potential *potential, const double *x) {
    g_autofree double *gradient = vector_new(3 * (size_t)potential->n_atoms);
    potential->ops->low_level_exact(potential, &(Point){x, 0, gradient});
}

/* Adds `sign` times the present low level at x to the expansion about x. */
static void add_low_level(Expansion *expansion, Potential *potential, const double *x,
                          double sign) {
    const AtomSet *core = expansion->hessian->set;
    g_autofree double *gradient = vector_new(3 * (size_t)potential->n_atoms);
    Point low_level = {x, 0, gradient};
    potential->ops->low_level_approximate(potential, &low_level);
    expansion->energy += sign * low_level.energy;
    for (int i = 0; i < core->size; i++)
        vec_accumulate(expansion->gradient, i, sign, vec_at(gradient, core->atoms[i]));
}

/* The expansion about a point that has just been evaluated. If the low level moves on to that
 * point's charges, the state's own expansion is made to complement it as before. */
static Expansion expand_next(Irc *state, Potential *potential, const Point *point) {
    bool resplit = potential->traits & POTENTIAL_REACHES_OUT;
    if (resplit) {
        centre_low_level(potential, state->x);
        add_low_level(&state->high_level, potential, state->x, 1);
    }
    Expansion next = expand(potential, point, copy_for_core(potential, state->high_level.hessian));
    if (resplit)
        add_low_level(&state->high_level, potential, state->x, -1);
    return next;
}

/* Keeps the point, and corrects the path up to it. */
static void accept_point(Irc *state, Potential *potential, const IrcOptions *options,
                         const Point *point) {
    size_t size = 3 * (size_t)potential->n_atoms;
    Expansion next = expand_next(state, potential, point);
    Expansion old = state->high_level;
    state->high_level = next;
    update_hessian(&state->high_level, &old);
    if (state->n_steps++)
        integrate(potential, &old, &state->high_level, current_step_length(state, options),
                  &state->integrator, state->corrected);
    else
        vector_assign(size, state->corrected, point->x);
    clear_expansion(&old);
    vector_subtract(size, state->x, point->x, state->x);
    state->measures = measures_of(potential, point->gradient, state->x);
    vector_assign(size, state->x, point->x);
    state->energy = point->energy;
}

static bool renew_hessian(Irc *state, Potential *potential, const IrcOptions *options,
                          Error *error) {
    if (state->hessian_at == state->n_steps)
        return true;
    Hessian *fresh =
        hessian_high_level(potential, state->x, potential->movable, &options->hessian, error);
    if (!fresh)
        return false;
    hessian_free(state->high_level.hessian);
    state->high_level.hessian = fresh;
    state->hessian_at = state->n_steps;
    return true;
}

static bool looks_convex(const Irc *state, Potential *potential) {
    g_autoptr(Hessian) whole = hessian_low_level(potential, state->x, potential->movable);
    hessian_add(whole, 1, state->high_level.hessian);
    return vibrations_are_real(potential, state->x, whole, NOISE_WAVENUMBER);
}

/* Only a computed Hessian may end the branch. */
static bool test_curvature(Irc *state, Potential *potential, const IrcOptions *options, bool flat,
                           Error *error) {
    if (!flat && state->n_steps - state->hessian_at < TRUSTED_STEPS &&
        !looks_convex(state, potential))
        return true;
    if (!renew_hessian(state, potential, options, error))
        return false;
    if (looks_convex(state, potential))
        state->status = IRC_SMALL_GRADIENT;
    else if (flat)
        state->status = IRC_RIDGE;
    return true;
}

/* `shrinking` says that the gradient is smaller than a step ago. */
static bool test_convergence(Irc *state, Potential *potential, const IrcOptions *options,
                             double fall, bool shrinking, Error *error) {
    bool small = state->measures.rms_force <= options->rms_gradient;
    bool flat = fall <= options->energy_change;
    state->has_been_steep |= !small;
    state->n_small_gradients =
        small && shrinking && state->has_been_steep ? state->n_small_gradients + 1 : 0;
    if (options->positive_definite) {
        if ((flat || state->n_small_gradients > SMALL_GRADIENT_STEPS) &&
            !test_curvature(state, potential, options, flat, error))
            return false;
    } else if (state->n_small_gradients || flat) {
        state->status = state->n_small_gradients ? IRC_SMALL_GRADIENT : IRC_FLAT;
    }
    if (state->status == IRC_RUNNING && state->n_steps >= options->max_steps)
        state->status = IRC_OUT_OF_STEPS;
    return true;
}

/* A rise may only mean that the step was too long for the Hessian. The Hessian is updated from it,
 * and a shorter step is tried. */
static void reject_step(Irc *state, Potential *potential, const IrcOptions *options,
                        const Point *point) {
    size_t n = 3 * (size_t)potential->n_atoms;
    if (++state->n_retreats > MOST_RETREATS) {
        state->status = IRC_UPHILL;
        return;
    }
    Expansion there = expand(potential, point, copy_for_core(potential, state->high_level.hessian));
    update_hessian(&state->high_level, &there);
    clear_expansion(&there);
    if (potential->traits & POTENTIAL_REACHES_OUT) /* back to the charges of the expansion */
        centre_low_level(potential, state->x);
    if (!state->n_steps) {
        vector_scale(n, state->next, 0.5);
        vector_add(n, state->next, 0.5, state->x);
        return;
    }
    vector_assign(n, state->corrected, state->x);
    vector_assign(n, state->next, state->x);
    integrate(potential, &state->high_level, NULL, current_step_length(state, options),
              &state->integrator, state->next);
}

bool irc_step(Irc *state, Potential *potential, const IrcOptions *options, Error *error) {
    size_t n = 3 * (size_t)potential->n_atoms;
    g_autofree double *gradient = vector_new(n);
    Point point = {state->next, 0, gradient};
    if (!carry_on(options->hessian.cancelled, error) ||
        !potential_refresh(potential, state->x, error) ||
        !potential_evaluate(potential, &point, 1, error))
        return false;
    double fall = state->energy - point.energy;
    if (fall < 0) {
        reject_step(state, potential, options, &point);
        /* With a small gradient, a rise on every step only means that this is the minimum. */
        bool bottom = state->status == IRC_UPHILL && state->n_steps &&
                      state->measures.rms_force <= options->rms_gradient;
        return !bottom || test_convergence(state, potential, options, 0, true, error);
    }
    double last_force = state->measures.rms_force;
    accept_point(state, potential, options, &point);
    fall = ldexp(fall, state->n_retreats);
    state->n_retreats = 0;
    if (!test_convergence(state, potential, options, fall, state->measures.rms_force < last_force,
                          error))
        return false;
    if (state->status != IRC_RUNNING)
        return true;
    if (options->hessian_every && state->n_steps % options->hessian_every == 0 &&
        !renew_hessian(state, potential, options, error))
        return false;
    vector_assign(n, state->next, state->corrected);
    integrate(potential, &state->high_level, NULL, options->step_length, &state->integrator,
              state->next);
    return true;
}
