#include "opt/local_model.h"

#include "chem/primitive.h"
#include "math/vector.h"
#include "opt/model_hessian.h"

/* Constants of the modelled atoms' Cartesians, in hartree / bohr^2. The high level alone is nearly
 * free to rotate and translate. They stand for the contacts of fragments where those have no
 * primitives, and for the environment's where the model includes it. */
#define FREE_STIFFNESS 2e-4
#define FRAGMENT_STIFFNESS 0.004
#define EMBEDDED_STIFFNESS 0.04

LocalModel *local_model_new(Potential *potential, bool split, Coordinates coordinates) {
    LocalModel *local = g_new0(LocalModel, 1);
    local->potential = potential;
    local->split = split && potential_has_low_level(potential);
    local->coordinates = coordinates;
    local->modelled = atom_set_new(potential->n_atoms, potential->movable,
                                   local->split ? potential->core : potential->movable);
    local->primitives = g_array_new(FALSE, FALSE, sizeof(Primitive));
    local->diagonal = vector_new((size_t)local->modelled->size);
    return local;
}

void local_model_free(LocalModel *local) {
    atom_set_free(local->modelled);
    g_array_unref(local->primitives);
    g_free(local->diagonal);
    g_free(local);
}

static void evaluate_low_level(LocalModel *local, Point low_level) {
    if (local->split)
        local->potential->ops->low_level_exact(local->potential, &low_level);
    local->low_level_energy = low_level.energy;
}

void local_model_centre(LocalModel *local, const double *x) {
    g_autofree double *gradient = vector_new(3 * (size_t)local->potential->n_atoms);
    evaluate_low_level(local, (Point){x, 0, gradient});
}

Sample local_model_sample(LocalModel *local, const double *x, const double *gradient) {
    size_t n = 3 * (size_t)local->potential->n_atoms;
    size_t dimension = atom_set_dimension(local->modelled);
    g_autofree double *rest = vector_new(n);
    evaluate_low_level(local, (Point){x, 0, rest});
    vector_subtract(n, rest, gradient, rest);
    Sample sample = {vector_new(dimension), vector_new(dimension), false};
    atom_set_gather(local->modelled, x, sample.x);
    atom_set_gather(local->modelled, rest, sample.gradient);
    return sample;
}

QuadraticOptions local_model_quadratic(LocalModel *local, const double *x, const GArray *samples,
                                       Update update) {
    const Potential *potential = local->potential;
    bool embedded = !local->split && potential_has_low_level(potential);
    bool contacts = local->coordinates != COORDINATES_TRIC;
    g_array_set_size(local->primitives, 0);
    model_hessian(potential, x, contacts, local->primitives);
    if (embedded)
        potential->ops->primitives(potential, x, local->primitives);
    double alone = contacts ? FREE_STIFFNESS : FRAGMENT_STIFFNESS;
    for (int i = 0; i < local->modelled->size; i++)
        local->diagonal[i] = embedded ? EMBEDDED_STIFFNESS : alone;
    const Sample *centre = &g_array_index(samples, Sample, samples->len - 1);
    while (centre->is_probe)
        centre--;
    return (QuadraticOptions){{local->coordinates, potential->n_atoms, local->modelled,
                               local->primitives, local->diagonal, x},
                              update,
                              centre->gradient,
                              (const Sample *)samples->data,
                              samples->len};
}
