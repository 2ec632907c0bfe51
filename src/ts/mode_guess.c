#include "ts/mode_guess.h"

#include "chem/element.h"
#include "chem/primitive.h"
#include "math/vector.h"

/* A half-broken bond has about this multiple of a whole one's length. */
#define HALF_BROKEN 1.3
#define HALF_BROKEN_WIDTH 0.12
#define ADMIXTURE 0.3

/* From forces along the modes to the unit displacement that they cause. */
static void force_to_displacement(const Eigenbasis *eigenbasis, double *amounts) {
    for (size_t k = 0; k < eigenbasis->n_modes; k++)
        amounts[k] /= fabs(eigenbasis->curvatures[k]) + 1e-4;
    vector_normalise(eigenbasis->n_modes, amounts);
}

static double brokenness(const Primitive *primitive, const int *numbers, const double *x) {
    if (primitive->kind != PRIMITIVE_STRETCH)
        return 0;
    const int *atoms = primitive->atoms;
    double ratio = atom_distance(x, atoms[0], atoms[1]) /
                   (element_radius(numbers[atoms[0]]) + element_radius(numbers[atoms[1]]));
    return exp(-pow((ratio - HALF_BROKEN) / HALF_BROKEN_WIDTH, 2));
}

static void stretch_response(const Eigenbasis *eigenbasis, const Primitive *primitive,
                             const double *x, double *amounts) {
    g_autofree double *force = vector_new(eigenbasis->n);
    Vec d[4];
    primitive_value(primitive, x, d);
    for (int end = 0; end < 2; end++)
        if (eigenbasis->set->slot[primitive->atoms[end]] >= 0)
            vec_put(force, eigenbasis->set->slot[primitive->atoms[end]], d[end]);
    eigenbasis_slopes(eigenbasis, force, amounts);
    force_to_displacement(eigenbasis, amounts);
}

/* Each bond goes the way that agrees with the most broken one. */
static void add_bonds(const Eigenbasis *eigenbasis, const LocalModel *local, const double *x,
                      double *amounts) {
    const Primitive *first = (const Primitive *)local->primitives->data;
    const Primitive *end = first + local->primitives->len;
    const int *numbers = local->potential->numbers;
    const Primitive *lead = first;
    for (const Primitive *primitive = first; primitive < end; primitive++)
        lead = brokenness(primitive, numbers, x) > brokenness(lead, numbers, x) ? primitive : lead;
    g_autofree double *led = vector_new(eigenbasis->n_modes);
    g_autofree double *part = vector_new(eigenbasis->n_modes);
    stretch_response(eigenbasis, lead, x, led);
    for (const Primitive *primitive = first; primitive < end; primitive++) {
        double weight = brokenness(primitive, numbers, x);
        if (weight < 0.01)
            continue;
        stretch_response(eigenbasis, primitive, x, part);
        vector_add(eigenbasis->n_modes, amounts,
                   copysign(weight, vector_dot(eigenbasis->n_modes, part, led)), part);
    }
}

void mode_guess(const Eigenbasis *eigenbasis, const LocalModel *local, const double *x,
                double *amounts) {
    size_t m = eigenbasis->n_modes;
    g_autofree double *part = vector_copy(m, eigenbasis->slopes);
    g_autofree double *scatter = vector_new(eigenbasis->n);
    vector_scale(m, amounts, 0);
    if (local->primitives->len)
        add_bonds(eigenbasis, local, x, amounts);
    force_to_displacement(eigenbasis, part);
    vector_add(m, amounts, copysign(ADMIXTURE, vector_dot(m, amounts, part)), part);
    vector_normalise(m, amounts);
    for (size_t i = 0; i < eigenbasis->n; i++)
        scatter[i] = sin((double)(i * i + 1));
    eigenbasis_resolve(eigenbasis, scatter, part);
    force_to_displacement(eigenbasis, part);
    vector_add(m, amounts, ADMIXTURE, part);
}
