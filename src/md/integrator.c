/* One segment of a trajectory. */
#include "md/dynamics.h"

#include "math/random.h"
#include "math/vector.h"

/* In hartree. No atom reaches it by chance, below some thousand kelvin. */
#define RUNAWAY_ENERGY (100 / KCAL_PER_HARTREE)
#define BLOW_UP_HINT "minimise the structure first, with `mlmm opt`, or shorten --time-step-fs"

/* Its vectors are those of the whole system. */
typedef struct {
    const Dynamics *dynamics;
    Potential *potential;
    const MdSegment *segment;
    double *x, *v, *before, *unconstrained, *noise;
    Point groups[N_FORCE_GROUPS];
    Random random;
    MdSample sample;
} Integrator;

static bool has_group(const Integrator *md, int group) {
    return group == GROUP_HIGH_LEVEL || potential_has_low_level(md->potential);
}

static bool evaluate(Integrator *md, int group, Error *error) {
    Point *point = &md->groups[group];
    if (has_group(md, group) &&
        !md->potential->ops->evaluate_group(md->potential, (ForceGroup)group, point, error))
        return false;
    if (group == GROUP_NEAR && has_group(md, group))
        point->energy += wall_add(&md->dynamics->wall, md->x, point->gradient);
    return true;
}

/* Half of each impulse that falls on this step. */
static void kick(Integrator *md, int step) {
    const Dynamics *dynamics = md->dynamics;
    const AtomSet *set = dynamics->movable;
    for (int group = 0; group < N_FORCE_GROUPS && step % dynamics->steps.every[group] == 0;
         group++) {
        double time = dynamics->steps.step * dynamics->steps.every[group] / 2;
        for (const int *atom = set->atoms; atom < set->atoms + set->size; atom++)
            vec_accumulate(md->v, *atom, -time * dynamics->inverse_masses[*atom],
                           vec_at(md->groups[group].gradient, *atom));
    }
}

static bool blow_up(const Integrator *md, int atom, Error *error) {
    return fail(error, ERROR_SEARCH, BLOW_UP_HINT, "the dynamics blew up at %s, after %.3f ps",
                atom_label(md->segment->names, atom).text,
                md->sample.n_cycles * dynamics_cycle_time(md->dynamics) / TIME_PER_PICOSECOND);
}

static bool measure_kinetic_energy(const Integrator *md, double *energy, Error *error) {
    const AtomSet *set = md->dynamics->movable;
    *energy = 0;
    for (const int *atom = set->atoms; atom < set->atoms + set->size; atom++) {
        double own =
            md->dynamics->masses[*atom] * vec_dot(vec_at(md->v, *atom), vec_at(md->v, *atom)) / 2;
        if (!(own < RUNAWAY_ENERGY + 30 * md->segment->kt))
            return blow_up(md, *atom, error);
        *energy += own;
    }
    return true;
}

static bool drift(Integrator *md, Error *error) {
    const Dynamics *dynamics = md->dynamics;
    const AtomSet *set = dynamics->movable;
    double step = dynamics->steps.step;
    double kept = exp(-md->segment->friction * step);
    double spread = sqrt((1 - kept * kept) * md->segment->kt);
    constraints_rattle(dynamics->constraints, md->x, md->v);
    if (md->segment->friction > 0)
        random_normals(&md->random, atom_set_dimension(set), md->noise);
    for (int i = 0; i < set->size; i++) {
        int atom = set->atoms[i];
        Vec old = vec_at(md->v, atom);
        Vec new =
            vec_add(vec_scale(kept, old),
                    vec_scale(spread * sqrt(dynamics->inverse_masses[atom]), vec_at(md->noise, i)));
        vec_put(md->before, atom, vec_at(md->x, atom));
        vec_put(md->v, atom, new);
        vec_accumulate(md->x, atom, step / 2, vec_add(old, new));
        vec_put(md->unconstrained, i, vec_at(md->x, atom));
    }
    int stuck = constraints_shake(dynamics->constraints, md->before, md->x);
    for (int i = 0; i < set->size; i++)
        vec_accumulate(md->v, set->atoms[i], 1 / step,
                       vec_sub(vec_at(md->x, set->atoms[i]), vec_at(md->unconstrained, i)));
    return stuck < 0 ? measure_kinetic_energy(md, &md->sample.thermal_energy, error)
                     : blow_up(md, stuck, error);
}

static bool run_cycle(Integrator *md, Error *error) {
    const TimeSteps *steps = &md->dynamics->steps;
    for (int step = 1; step <= steps->every[GROUP_FAR]; step++) {
        kick(md, step - 1);
        if (!carry_on(md->segment->cancelled, error) || !drift(md, error))
            return false;
        for (int group = 0; group < N_FORCE_GROUPS && step % steps->every[group] == 0; group++)
            if (!evaluate(md, group, error))
                return false;
        kick(md, step);
    }
    constraints_rattle(md->dynamics->constraints, md->x, md->v);
    md->sample.n_cycles++;
    md->sample.potential_energy = 0;
    for (int group = 0; group < N_FORCE_GROUPS; group++)
        md->sample.potential_energy += md->groups[group].energy;
    return measure_kinetic_energy(md, &md->sample.kinetic_energy, error) &&
           (!md->segment->observe ||
            md->segment->observe(&md->sample, md->segment->context, error));
}

bool dynamics_advance(const Dynamics *dynamics, Potential *potential, const MdSegment *segment,
                      MdState *state, Error *error) {
    size_t size = 3 * (size_t)dynamics->n_atoms + 1;
    g_autofree double *x = md_state_geometry(state, dynamics);
    g_autofree double *storage = vector_new((4 + N_FORCE_GROUPS) * size);
    Integrator md = {dynamics,
                     potential,
                     segment,
                     x,
                     storage,
                     storage + size,
                     storage + 2 * size,
                     storage + 3 * size,
                     .random = random_stream(state->key, (guint64)state->n_cycles),
                     .sample = {x, .n_cycles = state->n_cycles}};
    atom_set_scatter(dynamics->movable, state->v, md.v);
    vector_assign(size - 1, md.before, x);
    potential->ops->start_trajectory(potential, x);
    for (size_t group = 0; group < N_FORCE_GROUPS; group++) {
        md.groups[group] = (Point){x, 0, storage + (4 + group) * size};
        if (!evaluate(&md, (int)group, error))
            return false;
    }
    for (int cycle = 0; cycle < segment->n_cycles; cycle++)
        if (!run_cycle(&md, error))
            return false;
    atom_set_gather(dynamics->movable, x, state->x);
    atom_set_gather(dynamics->movable, md.v, state->v);
    state->n_cycles = md.sample.n_cycles;
    return true;
}
