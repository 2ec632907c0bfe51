#include "workflow/analysis/potential_change.h"

#include "math/vector.h"
#include "qmmm/coulomb.h"
#include "qmmm/embedding.h"

bool charged_state_set(ChargedState *state, const Task *task, const double *x, Error *error) {
    const Calculator *calculator = task->calculator;
    const Model *model = calculator->model;
    state->x = embedding_charges_settle(model->system->topology, x);
    state->sites = model_sites(model, x);
    if (!model->charges)
        return true;
    g_autofree double *gradient = vector_new(model_site_dimension(model));
    state->charges = vector_new((size_t)qm_region_size(model->system->region));
    QmPoint point = {state->sites, .gradient = gradient, .atomic_charges = state->charges};
    if (!qm_evaluate(calculator->state, &point, 1, error))
        return false;
    state->is_damped = !(calculator->engine->traits & QM_BARE_COULOMB);
    state->energy = point.energy - embedding_coulomb_energy(&calculator->oniom, model->charges, x);
    return true;
}

void charged_state_clear(ChargedState *state) {
    g_free(state->x);
    g_free(state->sites);
    g_free(state->charges);
}

static double inverse_change(const double *from, const double *to, int a, int b) {
    return COULOMB * (1 / atom_distance(to, a, b) - 1 / atom_distance(from, a, b));
}

static void add_pair(const Topology *topology, double change, int a, int b, double *potential) {
    potential[a] += topology->charge[b] * change;
    potential[b] += topology->charge[a] * change;
}

/* Only the pairs with an atom that moves count. */
static double *change_in_force_field(const Topology *topology, const double *from,
                                     const double *to) {
    double *potential = vector_new((size_t)topology->n_atoms);
    g_autofree bool *moves = g_new(bool, topology->n_atoms);
    for (int atom = 0; atom < topology->n_atoms; atom++)
        moves[atom] = vec_norm(vec_sub(vec_at(from, atom), vec_at(to, atom))) > 0;
    for (int a = 0; a < topology->n_atoms; a++) {
        for (int b = 0; moves[a] && b < topology->n_atoms; b++)
            if (b > a || !moves[b])
                add_pair(topology, inverse_change(from, to, a, b), a, b, potential);
        for (int i = 0; i < graph_degree(topology->excluded, a); i++) {
            int b = graph_neighbours(topology->excluded, a)[i];
            if (b > a)
                add_pair(topology, -inverse_change(from, to, a, b), a, b, potential);
        }
    }
    return potential;
}

static double potential_of_region(const System *system, const ChargedState *state, int atom) {
    const QmRegion *region = system->region;
    double sum = 0;
    for (int i = 0; i < qm_region_size(region); i++) {
        double width =
            2 / (coulomb_hardness(region->numbers[i]) + coulomb_hardness(system->numbers[atom]));
        double distance = vec_norm(vec_sub(vec_at(state->sites, i), vec_at(state->x, atom)));
        sum += state->charges[i] / hypot(distance, state->is_damped ? width : 0);
    }
    return sum;
}

PotentialChange potential_change_new(const Model *model, const ChargedState *from,
                                     const ChargedState *to) {
    const System *system = model->system;
    const Topology *topology = system->topology;
    const QmRegion *region = system->region;
    size_t n = (size_t)topology->n_atoms;
    PotentialChange change = {change_in_force_field(topology, from->x, to->x), vector_new(n),
                              vector_new(n)};
    for (int atom = 0; atom < topology->n_atoms; atom++)
        for (int i = 0; !system->in_qm[atom] && i < region->n_real; i++)
            if (!graph_joins(topology->excluded, atom, region->real[i]))
                change.region[atom] += topology->charge[region->real[i]] *
                                       inverse_change(from->x, to->x, atom, region->real[i]);
    for (int i = 0; model->charges && i < model->charges->size; i++) {
        int atom = model->charges->atoms[i];
        if (model->charges->charges[i] == 0) /* a link atom lies almost on it */
            continue;
        double own =
            potential_of_region(system, to, atom) - potential_of_region(system, from, atom);
        change.polarised[atom] = own - change.region[atom];
        change.region[atom] = own;
    }
    return change;
}

bool potential_change_over_barrier(PotentialChange *change, const Task *task, const Frames *states,
                                   Error *error) {
    g_autofree double *reactant = frames_geometry(states, STATE_REACTANT);
    g_autofree double *ts = frames_geometry(states, STATE_TS);
    g_auto(ChargedState) from = {0};
    g_auto(ChargedState) to = {0};
    if (!charged_state_set(&from, task, reactant, error) ||
        !charged_state_set(&to, task, ts, error))
        return false;
    *change = potential_change_new(task->calculator->model, &from, &to);
    return true;
}

void potential_change_clear(PotentialChange *change) {
    g_free(change->force_field);
    g_free(change->region);
    g_free(change->polarised);
}
