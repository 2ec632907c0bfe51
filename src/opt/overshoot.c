#include "opt/overshoot.h"

#include "math/vec3.h"
#include "math/vector.h"

/* A step is the environment's if an atom of that moves so many times as far as any of the core, and
 * those take part that move this share of the farthest. */
#define ENVIRONMENT_LEAD 3.0
#define TAKES_PART 0.2
#define OVERSHOOT 0.5 /* of the slope at the start */

static Vec shift_of(const Minimum *state, const double *x, int atom) {
    return vec_sub(vec_at(x, atom), vec_at(state->x, atom));
}

void overshoot_learn(Minimum *state, const Potential *potential, const Point *reached) {
    g_autofree double *lengths = vector_new((size_t)state->n_atoms);
    double descent = 0; /* along the step at its start */
    double slope = 0;   /* at its end, where the surrogate had none */
    for (int atom = 0; atom < state->n_atoms; atom++) {
        if (potential->core[atom] || !potential->movable[atom])
            continue;
        lengths[atom] = vec_norm(shift_of(state, reached->x, atom));
        descent -= vec_dot(vec_at(state->gradient, atom), shift_of(state, reached->x, atom));
        slope += vec_dot(vec_at(reached->gradient, atom), shift_of(state, reached->x, atom));
    }
    double farthest = vector_largest((size_t)state->n_atoms, lengths);
    if (!(potential->traits & POTENTIAL_REACHES_OUT) || descent <= ENERGY_RESOLUTION ||
        slope <= OVERSHOOT * descent || farthest <= ENVIRONMENT_LEAD * state->step_length)
        return;
    for (int atom = 0; atom < state->n_atoms; atom++)
        lengths[atom] *= lengths[atom] > TAKES_PART * farthest;
    double k = slope / vector_dot((size_t)state->n_atoms, lengths, lengths);
    g_array_set_size(state->springs, (guint)state->n_atoms);
    for (int atom = 0; atom < state->n_atoms; atom++)
        g_array_index(state->springs, double, atom) += lengths[atom] > 0 ? k : 0;
}

double overshoot_add_springs(const Minimum *state, const double *x, double *gradient) {
    double energy = 0;
    for (int atom = 0; atom < MIN(state->n_atoms, (int)state->springs->len); atom++) {
        double k = g_array_index(state->springs, double, atom);
        if (k == 0)
            continue;
        Vec shift = shift_of(state, x, atom);
        energy += k * vec_dot(shift, shift) / 2;
        vec_accumulate(gradient, atom, k, shift);
    }
    return energy;
}
