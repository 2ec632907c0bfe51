/* Microiterations: L-BFGS on the surrogate surface, within a trust radius. */
#include "opt/microiteration.h"

#include "chem/primitive.h"
#include "chem/rigid_motions.h"
#include "math/lbfgs.h"
#include "math/matrix.h"
#include "math/vector.h"
#include "opt/overshoot.h"
#include "opt/preconditioner.h"

/* Replaces the nonbonded contacts that the primitives leave out, in hartree / bohr^2. */
#define CONTACT_STIFFNESS 0.02
/* The low level is evaluated exactly again, and the preconditioner rebuilt, after this far
 * (bohr). */
#define MAX_DISPLACEMENT 1.0
/* Steps are converged to this multiple of the force limit, as in the presets (bohr^2 / hartree). */
#define STEP_PER_FORCE 4.0

/* Without a low level the steps cost little, so they are converged further. */
#define MODEL_STRICTNESS 0.25

#define HARDENING 10.0

enum { STEPS_PER_ROUND = 500 };
/* Far from its centre the model has kinks, where L-BFGS can crawl for ever. */
enum { MOST_MODEL_STEPS = 2000 };

typedef struct {
    const MicroiterationOptions *options;
    const AtomSet *movable;
    Quadratic *model;
    bool rough;       /* the low level is in single precision */
    double wall;      /* hartree / bohr^2 */
    double *x;        /* [n_atoms][3] */
    double *gradient; /* [n_atoms][3] */
    Preconditioner *preconditioner;
    /* A free molecule's rotations and translations, which the model would otherwise drift along. */
    double *rigid;
    size_t n_rigid;
} Surrogate;

static Vec displacement(const Surrogate *surface, int atom) {
    return vec_sub(vec_at(surface->x, atom), vec_at(surface->options->model.internals.x, atom));
}

/* The predicted change of energy at surface->x, with its gradient. */
static double predict(Surrogate *surface) {
    const MicroiterationOptions *options = surface->options;
    Point low_level = {surface->x, options->low_level_energy, surface->gradient};
    if (options->use_low_level)
        options->potential->ops->low_level_approximate(options->potential, &low_level);
    else
        for (int i = 0; i < surface->movable->size; i++)
            vec_put(surface->gradient, surface->movable->atoms[i], (Vec){0, 0, 0});
    if (options->search)
        low_level.energy += overshoot_add_springs(options->search, surface->x, surface->gradient);
    return low_level.energy - options->low_level_energy +
           quadratic_evaluate(surface->model, surface->x, surface->gradient);
}

static double biased(Surrogate *surface) {
    const MicroiterationOptions *options = surface->options;
    double change = predict(surface);
    return options->bias
               ? change + options->bias(surface->x, surface->gradient, options->bias_context)
               : change;
}

/* change / (1 + s's) for the modelled atoms' step s. Its minimum solves the RFO eigenproblem. */
static double make_rational(const Surrogate *surface, double change, double *compact_gradient) {
    const AtomSet *set = surface->options->model.internals.set;
    double denominator = 1;
    for (int i = 0; i < set->size; i++)
        denominator +=
            vec_dot(displacement(surface, set->atoms[i]), displacement(surface, set->atoms[i]));
    double ratio = change / denominator;
    for (int i = 0; i < set->size; i++)
        vec_accumulate(compact_gradient, surface->movable->slot[set->atoms[i]], -2 * ratio,
                       displacement(surface, set->atoms[i]));
    vector_scale(atom_set_dimension(surface->movable), compact_gradient, 1 / denominator);
    return ratio;
}

static double add_walls(const Surrogate *surface, double *compact_gradient) {
    const AtomSet *set = surface->options->model.internals.set;
    double energy = 0;
    for (int i = 0; i < set->size; i++) {
        Vec shift = displacement(surface, set->atoms[i]);
        double depth = vec_norm(shift) - STEP_WALL_AT * surface->options->trust;
        if (depth <= 0)
            continue;
        /* It hardens beyond the trust radius, so that no downward curvature can get past it. */
        double beyond = pow(depth / surface->options->trust, 2);
        energy += surface->wall * depth * depth * (1 + HARDENING * beyond) / 2;
        vec_accumulate(compact_gradient, surface->movable->slot[set->atoms[i]],
                       surface->wall * depth * (1 + 2 * HARDENING * beyond) / vec_norm(shift),
                       shift);
    }
    return energy;
}

static double objective(const double *compact_x, double *compact_gradient, void *context) {
    Surrogate *surface = context;
    atom_set_scatter(surface->movable, compact_x, surface->x);
    double value = biased(surface);
    atom_set_gather(surface->movable, surface->gradient, compact_gradient);
    if (surface->options->rational)
        value = make_rational(surface, value, compact_gradient);
    value += add_walls(surface, compact_gradient);
    basis_project_out(atom_set_dimension(surface->movable), surface->rigid, surface->n_rigid,
                      compact_gradient);
    return value;
}

/* Stiff enough for the largest force at the start to stop short of the trust radius. */
static double wall_stiffness(Surrogate *surface) {
    const AtomSet *set = surface->options->model.internals.set;
    double largest = 1e-3;
    biased(surface);
    for (int i = 0; i < set->size; i++)
        largest = fmax(largest, vec_norm(vec_at(surface->gradient, set->atoms[i])));
    return largest / ((1 - STEP_WALL_AT) * surface->options->trust);
}

static void precondition(void *context, double *vector) {
    const Surrogate *surface = context;
    size_t n = atom_set_dimension(surface->movable);
    basis_project_out(n, surface->rigid, surface->n_rigid, vector);
    preconditioner_solve(surface->preconditioner, vector);
    basis_project_out(n, surface->rigid, surface->n_rigid, vector);
}

static Preconditioner *new_preconditioner(const Surrogate *surface) {
    const MicroiterationOptions *options = surface->options;
    if (!options->use_low_level)
        return preconditioner_new(options->model.internals.set, options->model.internals.primitives,
                                  options->model.internals.diagonal, surface->x);
    const GArray *of_model = options->model.internals.primitives;
    g_autoptr(GArray) primitives = g_array_new(FALSE, FALSE, sizeof(Primitive));
    for (guint i = 0; i < of_model->len; i++) { /* weak contacts would only fill the factor in */
        const Primitive *primitive = &g_array_index(of_model, Primitive, i);
        if (primitive->kind != PRIMITIVE_STRETCH || primitive->k > 2 * CONTACT_STIFFNESS)
            g_array_append_vals(primitives, primitive, 1);
    }
    g_autofree double *diagonal = vector_new((size_t)surface->movable->size);
    options->potential->ops->primitives(options->potential, surface->x, primitives);
    for (int i = 0; i < surface->movable->size; i++)
        diagonal[i] = CONTACT_STIFFNESS;
    return preconditioner_new(surface->movable, primitives, diagonal, surface->x);
}

static void centre_low_level(const Surrogate *surface, bool rough) {
    Potential *potential = surface->options->potential;
    (rough ? potential->ops->low_level_rough : potential->ops->low_level_exact)(
        potential, &(Point){surface->x, 0, surface->gradient});
}

/* Relaxes in rounds, until a new exact evaluation of the low level no longer matters. */
static int minimise_surrogate(Surrogate *surface) {
    const MicroiterationOptions *options = surface->options;
    size_t n = atom_set_dimension(surface->movable);
    g_autoptr(Lbfgs) lbfgs = lbfgs_new(n);
    surface->preconditioner = new_preconditioner(surface);
    g_autofree double *x = vector_new(n);
    g_autofree double *shift = vector_new(n);
    LbfgsOptions round = {objective,
                          surface,
                          precondition,
                          surface,
                          options->force_limit,
                          STEP_PER_FORCE * options->force_limit,
                          MAX_DISPLACEMENT,
                          .noise = surface->rough ? ROUGH_ENERGY_NOISE : 0};
    int n_steps = 0;
    for (;;) {
        atom_set_gather(surface->movable, surface->x, x);
        vector_assign(n, shift, x);
        round.max_steps = MIN(options->max_micro_steps - n_steps, STEPS_PER_ROUND);
        int taken = lbfgs_minimise(lbfgs, &round, x);
        n_steps += taken;
        atom_set_scatter(surface->movable, x, surface->x);
        vector_add(n, shift, -1, x);
        bool finished = taken < round.max_steps && vector_largest(n, shift) < MAX_DISPLACEMENT / 20;
        if (finished || n_steps >= options->max_micro_steps ||
            (options->cancelled && options->cancelled()))
            return n_steps;
        if (options->use_low_level)
            centre_low_level(surface, surface->rough);
        if (vector_largest(n, shift) > MAX_DISPLACEMENT / 2) {
            preconditioner_free(surface->preconditioner);
            surface->preconditioner = new_preconditioner(surface);
        }
    }
}

/* The wall is soft, so this is what makes the trust radius a bound. Returns the farthest move. */
static double enforce_trust_radius(Surrogate *surface) {
    const MicroiterationOptions *options = surface->options;
    double step_length = 0;
    for (int i = 0; i < options->model.internals.set->size; i++) {
        int atom = options->model.internals.set->atoms[i];
        double length = vec_norm(displacement(surface, atom));
        if (length > options->trust)
            vec_accumulate(surface->x, atom, options->trust / length - 1,
                           displacement(surface, atom));
        step_length = fmax(step_length, fmin(length, options->trust));
    }
    return step_length;
}

StepPrediction microiterate(const MicroiterationOptions *options, double *next) {
    const Potential *potential = options->potential;
    size_t n = 3 * (size_t)potential->n_atoms;
    g_autoptr(AtomSet) movable =
        atom_set_new(potential->n_atoms, potential->movable,
                     options->moving ? options->moving : potential->movable);
    g_autofree double *gradient = vector_new(n);
    vector_assign(n, next, options->model.internals.x);
    g_autofree double *rigid = matrix_new(MAX_RIGID_MOTIONS, atom_set_dimension(movable));
    Surrogate surface = {
        options,       movable, quadratic_new(&options->model), .x = next, .gradient = gradient,
        .rigid = rigid};
    surface.rough = options->use_low_level && potential->ops->low_level_rough &&
                    options->force_limit >= ROUGH_FORCE_LIMIT;
    if (surface.rough)
        centre_low_level(&surface, true);
    if (options->remove_rigid_motions)
        surface.n_rigid =
            rigid_motions(potential->n_atoms, next, potential->movable, movable, NULL, rigid);
    surface.wall = wall_stiffness(&surface);
    StepPrediction prediction;
    prediction.n_micro_steps = minimise_surrogate(&surface);
    prediction.step_length = enforce_trust_radius(&surface);
    if (surface.rough) /* the gradient that follows reuses this sum */
        centre_low_level(&surface, false);
    prediction.energy_change = predict(&surface);
    quadratic_free(surface.model);
    preconditioner_free(surface.preconditioner);
    return prediction;
}

MicroiterationOptions microiteration_options(LocalModel *local, const Minimum *state,
                                             const MinimumOptions *options, const double *forces) {
    return (MicroiterationOptions){
        .potential = local->potential,
        .use_low_level = local->split,
        .low_level_energy = local->low_level_energy,
        .model = local_model_quadratic(local, state->x, state->samples, options->update),
        .remove_rigid_motions = !local->split,
        .rational = options->method == MINIMISE_RFO,
        .trust = state->trust,
        .force_limit = (local->split ? 1 : MODEL_STRICTNESS) *
                       minimum_micro_limit(options, local->modelled, forces),
        .max_micro_steps = local->split ? options->max_micro_steps : MOST_MODEL_STEPS,
        .search = state,
        .cancelled = options->cancelled};
}

void microiteration_step(const MicroiterationOptions *options, Minimum *state) {
    StepPrediction prediction = microiterate(options, state->next);
    state->forecast = prediction.energy_change;
    state->step_length = prediction.step_length;
    state->n_micro_steps += options->use_low_level ? prediction.n_micro_steps : 0;
}

int microiterate_environment(Potential *potential, double *x, double force_limit,
                             const Minimum *search, const MinimumOptions *options) {
    size_t n = 3 * (size_t)potential->n_atoms;
    g_autofree bool *outside = g_new(bool, potential->n_atoms);
    for (int atom = 0; atom < potential->n_atoms; atom++)
        outside[atom] = !potential->core[atom];
    g_autoptr(AtomSet) no_atoms = atom_set_new(potential->n_atoms, outside, potential->core);
    g_autoptr(GArray) no_primitives = g_array_new(FALSE, FALSE, sizeof(Primitive));
    g_autofree double *start = vector_copy(n, x);
    g_autofree double *gradient = vector_new(n);
    Point low_level = {start, 0, gradient};
    potential->ops->low_level_exact(potential, &low_level);
    MicroiterationOptions relaxation = {
        .potential = potential,
        .use_low_level = true,
        .low_level_energy = low_level.energy,
        .model = {.internals = {COORDINATES_CARTESIAN, potential->n_atoms, no_atoms, no_primitives,
                                NULL, start}},
        .moving = outside,
        .trust = 1,
        .search = search,
        .force_limit = force_limit,
        .max_micro_steps = options->max_micro_steps,
        .cancelled = options->cancelled};
    return microiterate(&relaxation, x).n_micro_steps;
}
