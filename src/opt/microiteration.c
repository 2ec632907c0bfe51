#include "opt/microiteration.h"

#include "chem/primitive.h"
#include "math/lbfgs.h"
#include "math/matrix.h"
#include "math/superposition.h"
#include "math/vector.h"

/* Stands in for the nonbonded contacts that the springs leave out, in hartree / bohr^2. */
#define CONTACT_STIFFNESS 0.004
/* The cheap part is anchored again, and the preconditioner rebuilt, after this far (bohr). */
#define LEASH 1.0
/* Steps are converged to this multiple of the force limit, as in the presets (bohr^2 / hartree). */
#define STEP_PER_FORCE 4.0

#define HARDENING 10.0

enum { STEPS_PER_ROUND = 500 };
/* Far from its centre the model has kinks, where a descent can crawl for ever. */
enum { MOST_MODEL_STEPS = 2000 };

typedef struct {
    const StepPlan *plan;
    const AtomSet *movable;
    Quadratic *model;
    double wall;      /* hartree / bohr^2 */
    double *x;        /* [n_atoms][3] */
    double *gradient; /* [n_atoms][3] */
    Stiffness *stiffness;
    /* A free molecule's turns and shifts, which the model would otherwise drift along. */
    double *rigid;
    size_t n_rigid;
} StandIn;

static Vec moved(const StandIn *surface, int atom) {
    return vec_sub(vec_at(surface->x, atom), vec_at(surface->plan->model.chart.x, atom));
}

/* The predicted change of energy at surface->x, with its gradient. */
static double predict(StandIn *surface) {
    const StepPlan *plan = surface->plan;
    Point cheap = {surface->x, plan->cheap_energy, surface->gradient};
    if (plan->use_cheap_part)
        plan->potential->ops->approximate(plan->potential, &cheap);
    else
        for (int i = 0; i < surface->movable->size; i++)
            vec_put(surface->gradient, surface->movable->atoms[i], (Vec){0, 0, 0});
    return cheap.energy - plan->cheap_energy +
           quadratic_evaluate(surface->model, surface->x, surface->gradient);
}

static double biased(StandIn *surface) {
    const StepPlan *plan = surface->plan;
    double change = predict(surface);
    return plan->bias ? change + plan->bias(surface->x, surface->gradient, plan->bias_context)
                      : change;
}

/* change / (1 + s's), where s is the modelled atoms' step. Its minimum solves the RFO eigenproblem.
 */
static double make_rational(const StandIn *surface, double change, double *compact_gradient) {
    const AtomSet *set = surface->plan->model.chart.set;
    double denominator = 1;
    for (int i = 0; i < set->size; i++)
        denominator += vec_dot(moved(surface, set->atoms[i]), moved(surface, set->atoms[i]));
    double ratio = change / denominator;
    for (int i = 0; i < set->size; i++)
        vec_accumulate(compact_gradient, surface->movable->slot[set->atoms[i]], -2 * ratio,
                       moved(surface, set->atoms[i]));
    vector_scale(atom_set_dimension(surface->movable), compact_gradient, 1 / denominator);
    return ratio;
}

static double add_walls(const StandIn *surface, double *compact_gradient) {
    const AtomSet *set = surface->plan->model.chart.set;
    double energy = 0;
    for (int i = 0; i < set->size; i++) {
        Vec shift = moved(surface, set->atoms[i]);
        double depth = vec_norm(shift) - STEP_WALL_AT * surface->plan->trust;
        if (depth <= 0)
            continue;
        /* It hardens beyond the trust radius, so that no downward curvature can get past it. */
        double beyond = pow(depth / surface->plan->trust, 2);
        energy += surface->wall * depth * depth * (1 + HARDENING * beyond) / 2;
        vec_accumulate(compact_gradient, surface->movable->slot[set->atoms[i]],
                       surface->wall * depth * (1 + 2 * HARDENING * beyond) / vec_norm(shift),
                       shift);
    }
    return energy;
}

static double objective(const double *compact_x, double *compact_gradient, void *context) {
    StandIn *surface = context;
    atom_set_scatter(surface->movable, compact_x, surface->x);
    double value = biased(surface);
    atom_set_gather(surface->movable, surface->gradient, compact_gradient);
    if (surface->plan->rational)
        value = make_rational(surface, value, compact_gradient);
    value += add_walls(surface, compact_gradient);
    basis_project_out(atom_set_dimension(surface->movable), surface->rigid, surface->n_rigid,
                      compact_gradient);
    return value;
}

/* Stiff enough for the largest force at the start to stop short of the trust radius. */
static double wall_stiffness(StandIn *surface) {
    const AtomSet *set = surface->plan->model.chart.set;
    double largest = 1e-3;
    biased(surface);
    for (int i = 0; i < set->size; i++)
        largest = fmax(largest, vec_norm(vec_at(surface->gradient, set->atoms[i])));
    return largest / ((1 - STEP_WALL_AT) * surface->plan->trust);
}

static void precondition(void *context, double *vector) {
    const StandIn *surface = context;
    size_t n = atom_set_dimension(surface->movable);
    basis_project_out(n, surface->rigid, surface->n_rigid, vector);
    stiffness_solve(surface->stiffness, vector);
    basis_project_out(n, surface->rigid, surface->n_rigid, vector);
}

static Stiffness *new_stiffness(const StandIn *surface) {
    const StepPlan *plan = surface->plan;
    if (!plan->use_cheap_part)
        return stiffness_new(plan->model.chart.set, plan->model.chart.springs,
                             plan->model.chart.diagonal, surface->x);
    g_autoptr(GArray) springs = g_array_copy((GArray *)plan->model.chart.springs);
    g_autofree double *diagonal = vector_new((size_t)surface->movable->size);
    plan->potential->ops->springs(plan->potential, surface->x, springs);
    for (int i = 0; i < surface->movable->size; i++)
        diagonal[i] = CONTACT_STIFFNESS;
    return stiffness_new(surface->movable, springs, diagonal, surface->x);
}

/* Relaxes in rounds, until anchoring the cheap part afresh no longer matters. */
static int descend(StandIn *surface) {
    const StepPlan *plan = surface->plan;
    size_t n = atom_set_dimension(surface->movable);
    g_autoptr(Relaxer) relaxer = relaxer_new(n);
    surface->stiffness = new_stiffness(surface);
    g_autofree double *x = vector_new(n);
    g_autofree double *shift = vector_new(n);
    RelaxPlan round = {objective,
                       surface,
                       precondition,
                       surface,
                       plan->force_limit,
                       STEP_PER_FORCE * plan->force_limit,
                       LEASH,
                       0};
    int n_steps = 0;
    for (;;) {
        atom_set_gather(surface->movable, surface->x, x);
        vector_assign(n, shift, x);
        round.max_steps = MIN(plan->max_micro_steps - n_steps, STEPS_PER_ROUND);
        int taken = relax(relaxer, &round, x);
        n_steps += taken;
        atom_set_scatter(surface->movable, x, surface->x);
        vector_add(n, shift, -1, x);
        bool finished = taken < round.max_steps && vector_largest(n, shift) < LEASH / 20;
        if (finished || n_steps >= plan->max_micro_steps || (plan->cancelled && plan->cancelled()))
            return n_steps;
        if (plan->use_cheap_part)
            plan->potential->ops->anchor(plan->potential,
                                         &(Point){surface->x, 0, surface->gradient});
        if (vector_largest(n, shift) > LEASH / 2) {
            stiffness_free(surface->stiffness);
            surface->stiffness = new_stiffness(surface);
        }
    }
}

/* The wall is soft, so this is what makes the trust radius a bound. Returns the farthest move. */
static double confine(StandIn *surface) {
    const StepPlan *plan = surface->plan;
    double reach = 0;
    for (int i = 0; i < plan->model.chart.set->size; i++) {
        int atom = plan->model.chart.set->atoms[i];
        double length = vec_norm(moved(surface, atom));
        if (length > plan->trust)
            vec_accumulate(surface->x, atom, plan->trust / length - 1, moved(surface, atom));
        reach = fmax(reach, fmin(length, plan->trust));
    }
    return reach;
}

StepForecast step_propose(const StepPlan *plan, double *next) {
    const Potential *potential = plan->potential;
    size_t n = 3 * (size_t)potential->n_atoms;
    g_autoptr(AtomSet) movable = atom_set_new(potential->n_atoms, potential->movable,
                                              plan->moving ? plan->moving : potential->movable);
    g_autofree double *gradient = vector_new(n);
    vector_assign(n, next, plan->model.chart.x);
    g_autofree double *rigid = matrix_new(MAX_RIGID_MOTIONS, atom_set_dimension(movable));
    StandIn surface = {plan,  movable, quadratic_new(&plan->model), 0, next, gradient, NULL,
                       rigid, 0};
    if (plan->pinned)
        surface.n_rigid =
            rigid_motions(potential->n_atoms, next, potential->movable, movable, NULL, rigid);
    surface.wall = wall_stiffness(&surface);
    StepForecast forecast;
    forecast.n_micro_steps = descend(&surface);
    forecast.reach = confine(&surface);
    forecast.energy_change = predict(&surface);
    quadratic_free(surface.model);
    stiffness_free(surface.stiffness);
    return forecast;
}

StepPlan step_plan(Local *local, const Minimum *state, const MinimumSettings *settings,
                   const double *forces) {
    return (StepPlan){.potential = local->potential,
                      .use_cheap_part = local->split,
                      .cheap_energy = local->cheap_energy,
                      .model = local_plan(local, state->x, state->samples, settings->update),
                      .pinned = !local->split,
                      .rational = settings->method == MINIMISE_RFO,
                      .trust = state->trust,
                      .force_limit = minimum_micro_limit(settings, local->modelled, forces),
                      .max_micro_steps =
                          local->split ? settings->max_micro_steps : MOST_MODEL_STEPS,
                      .cancelled = settings->cancelled};
}

void step_take(const StepPlan *plan, Minimum *state) {
    StepForecast forecast = step_propose(plan, state->next);
    state->forecast = forecast.energy_change;
    state->reach = forecast.reach;
    state->n_micro_steps += plan->use_cheap_part ? forecast.n_micro_steps : 0;
}

int step_relax_environment(Potential *potential, double *x, double force_limit,
                           const MinimumSettings *settings) {
    size_t n = 3 * (size_t)potential->n_atoms;
    g_autofree bool *outside = g_new(bool, potential->n_atoms);
    for (int atom = 0; atom < potential->n_atoms; atom++)
        outside[atom] = !potential->core[atom];
    g_autoptr(AtomSet) nobody = atom_set_new(potential->n_atoms, outside, potential->core);
    g_autoptr(GArray) no_springs = g_array_new(FALSE, FALSE, sizeof(Spring));
    g_autofree double *start = vector_copy(n, x);
    g_autofree double *gradient = vector_new(n);
    Point cheap = {start, 0, gradient};
    potential->ops->anchor(potential, &cheap);
    StepPlan plan = {.potential = potential,
                     .use_cheap_part = true,
                     .cheap_energy = cheap.energy,
                     .model = {.chart = {COORDINATES_CARTESIAN, potential->n_atoms, nobody,
                                         no_springs, NULL, start}},
                     .moving = outside,
                     .trust = 1,
                     .force_limit = force_limit,
                     .max_micro_steps = settings->max_micro_steps,
                     .cancelled = settings->cancelled};
    return step_propose(&plan, x).n_micro_steps;
}
