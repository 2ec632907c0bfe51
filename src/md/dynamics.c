/* The masses and steps of a model, and the states of its trajectories. */
#include "md/dynamics.h"

#include "chem/element.h"
#include "chem/rigid_motions.h"
#include "math/matrix.h"
#include "math/random.h"
#include "math/vector.h"

#include <string.h>

/* In u. A heavy hydrogen of the QM region vibrates no faster than a carbonyl group. */
#define HEAVY_QM_HYDROGEN 4.0
#define HEAVY_MM_HYDROGEN 3.0

/* In fs, by force group. The far group's stays below half the period of a bond to hydrogen. */
static const double longest_steps[N_FORCE_GROUPS] = {1, 2, 4};

/* Steps of 2 fs let the energy wander by 0.3 kcal/mol in a picosecond for 1,000 atoms. */
static const double longest_without_thermostat[N_FORCE_GROUPS] = {1, 1, 2};

static TimeSteps choose_steps(const Dynamics *dynamics, DynamicsOptions options) {
    const double *longest = options.has_no_thermostat ? longest_without_thermostat : longest_steps;
    double unit = (options.heavy_hydrogens ? 2 : 1) * TIME_PER_FEMTOSECOND;
    double usual = unit * longest[dynamics->has_high_level ? GROUP_HIGH_LEVEL : GROUP_NEAR];
    TimeSteps steps = {options.step > 0 ? options.step : usual, {1}};
    /* A shorter step shortens the others in proportion. */
    for (int group = GROUP_NEAR; group < N_FORCE_GROUPS; group++) {
        int before = steps.every[group - 1];
        double room = unit * longest[group] / (before * fmax(steps.step, usual));
        steps.every[group] = before * MAX((int)(room + 1e-9), 1);
    }
    if (options.far_step > 0)
        steps.every[GROUP_FAR] =
            steps.every[GROUP_NEAR] *
            MAX((int)round(options.far_step / (steps.step * steps.every[GROUP_NEAR])), 1);
    return steps;
}

/* Takes those motions at x out of the compact velocities, and returns how many there are. */
static int remove_rigid_motions(const Dynamics *dynamics, const double *x, double *v) {
    const AtomSet *set = dynamics->movable;
    size_t n = atom_set_dimension(set);
    g_autofree double *root_masses = vector_new((size_t)set->size);
    g_autofree double *rigid = matrix_new(MAX_RIGID_MOTIONS, n);
    for (int i = 0; i < set->size; i++) {
        root_masses[i] = sqrt(dynamics->masses[set->atoms[i]]);
        vec_put(v, i, vec_scale(root_masses[i], vec_at(v, i)));
    }
    size_t count = rigid_motions(dynamics->n_atoms, x, dynamics->is_free, set, root_masses, rigid);
    basis_project_out(n, rigid, count, v);
    for (int i = 0; i < set->size; i++)
        vec_put(v, i, vec_scale(1 / root_masses[i], vec_at(v, i)));
    return (int)count;
}

Dynamics *dynamics_new(const Potential *potential, const double *x, DynamicsOptions options) {
    int n = potential->n_atoms;
    g_autofree bool *may_react = g_memdup2(potential->core, (size_t)n);
    for (int i = 0; options.coordinate && i < options.coordinate->n_atoms; i++)
        may_react[options.coordinate->atoms[i]] = true;
    Dynamics *dynamics = g_new(Dynamics, 1);
    *dynamics = (Dynamics){n,
                           atom_set_new(n, potential->movable, potential->movable),
                           vector_new((size_t)n),
                           vector_new((size_t)n),
                           .wall = wall_new(options.topology ? options.topology->names : NULL,
                                            potential->movable, may_react, x),
                           .base = vector_copy(3 * (size_t)n, x),
                           .has_high_level = memchr(potential->core, true, (size_t)n) != NULL};
    for (int i = 0; i < dynamics->movable->size; i++) {
        int atom = dynamics->movable->atoms[i];
        double mass = element_mass(potential->numbers[atom]);
        if (options.heavy_hydrogens && potential->numbers[atom] == HYDROGEN)
            mass = potential->core[atom] ? HEAVY_QM_HYDROGEN : HEAVY_MM_HYDROGEN;
        dynamics->masses[atom] = mass * MASS_PER_DALTON;
        dynamics->inverse_masses[atom] = 1 / dynamics->masses[atom];
    }
    dynamics->constraints =
        constraints_new(options.topology, potential->core, dynamics->inverse_masses);
    dynamics->steps = choose_steps(dynamics, options);
    dynamics->is_free = g_new(bool, n);
    for (int atom = 0; atom < n; atom++) /* an extra point follows its atoms */
        dynamics->is_free[atom] = potential->movable[atom] || !potential->numbers[atom];
    g_autofree double *at_rest = vector_new(atom_set_dimension(dynamics->movable));
    dynamics->n_rigid = remove_rigid_motions(dynamics, x, at_rest);
    return dynamics;
}

void dynamics_free(Dynamics *dynamics) {
    if (!dynamics)
        return;
    atom_set_free(dynamics->movable);
    g_free(dynamics->masses);
    g_free(dynamics->inverse_masses);
    constraints_free(dynamics->constraints);
    wall_clear(&dynamics->wall);
    g_free(dynamics->base);
    g_free(dynamics->is_free);
    g_free(dynamics);
}

int dynamics_degrees_of_freedom(const Dynamics *dynamics, bool has_thermostat) {
    return 3 * dynamics->movable->size - constraints_count(dynamics->constraints) -
           (has_thermostat ? 0 : dynamics->n_rigid);
}

bool md_state_start(MdState *state, const Dynamics *dynamics, const double *x, double kt,
                    guint64 key, Error *error) {
    const AtomSet *set = dynamics->movable;
    size_t n = atom_set_dimension(set);
    size_t size = 3 * (size_t)dynamics->n_atoms;
    g_autofree double *held = vector_copy(size, x);
    g_autofree double *v = vector_new(size);
    *state = (MdState){vector_new(n), vector_new(n), key, 0};
    int stuck = constraints_shake(dynamics->constraints, x, held);
    if (stuck >= 0)
        return fail(error, ERROR_INPUT, "minimise the structure first, with `mlmm opt`",
                    "the bonds to hydrogen at atom %d are too far from their lengths", stuck + 1);
    Random random = random_stream(key, G_MAXUINT64);
    random_normals(&random, n, state->v);
    for (int i = 0; i < set->size; i++)
        vec_put(v, set->atoms[i],
                vec_scale(sqrt(kt * dynamics->inverse_masses[set->atoms[i]]), vec_at(state->v, i)));
    constraints_rattle(dynamics->constraints, held, v);
    atom_set_gather(set, held, state->x);
    atom_set_gather(set, v, state->v);
    md_state_stop_as_a_whole(state, dynamics);
    return true;
}

void md_state_stop_as_a_whole(MdState *state, const Dynamics *dynamics) {
    g_autofree double *x = md_state_geometry(state, dynamics);
    remove_rigid_motions(dynamics, x, state->v);
}

MdState md_state_branch(const MdState *state, const Dynamics *dynamics, guint64 key) {
    size_t n = atom_set_dimension(dynamics->movable);
    return (MdState){vector_copy(n, state->x), vector_copy(n, state->v), key, 0};
}

void md_state_clear(MdState *state) {
    g_free(state->x);
    g_free(state->v);
    *state = (MdState){0};
}

void md_state_archive(Archive *archive, const Dynamics *dynamics, MdState *state) {
    size_t n = atom_set_dimension(dynamics->movable);
    if (!state->x)
        *state = (MdState){vector_new(n), vector_new(n), 0, 0};
    archive_doubles(archive, state->x, n);
    archive_doubles(archive, state->v, n);
    guint64 high = (guint32)archive_int(archive, (int)(guint32)(state->key >> 32));
    state->key = high << 32 | (guint32)archive_int(archive, (int)(guint32)state->key);
    state->n_cycles = archive_int(archive, state->n_cycles);
}

double *md_state_geometry(const MdState *state, const Dynamics *dynamics) {
    double *x = vector_copy(3 * (size_t)dynamics->n_atoms, dynamics->base);
    atom_set_scatter(dynamics->movable, state->x, x);
    return x;
}
