#include "ts/mode_guess.h"

#include "chem/element.h"
#include "chem/primitive.h"
#include "math/vector.h"

/* A half-broken bond has about this multiple of a whole one's length. */
#define HALF_BROKEN 1.3
#define HALF_BROKEN_WIDTH 0.12
#define ADMIXTURE 0.3

/* From forces along the modes to the unit displacement that they cause. */
static void yield(const Terrain *land, double *amounts) {
    for (size_t k = 0; k < land->n_modes; k++)
        amounts[k] /= fabs(land->curvatures[k]) + 1e-4;
    vector_normalise(land->n_modes, amounts);
}

static double brokenness(const Spring *spring, const int *numbers, const double *x) {
    if (spring->kind != SPRING_STRETCH)
        return 0;
    const int *atoms = spring->atoms;
    double ratio = atom_distance(x, atoms[0], atoms[1]) /
                   (element_radius(numbers[atoms[0]]) + element_radius(numbers[atoms[1]]));
    return exp(-pow((ratio - HALF_BROKEN) / HALF_BROKEN_WIDTH, 2));
}

static void pull_apart(const Terrain *land, const Spring *spring, const double *x,
                       double *amounts) {
    g_autofree double *force = vector_new(land->n);
    Vec d[4];
    spring_value(spring, x, d);
    for (int end = 0; end < 2; end++)
        if (land->set->slot[spring->atoms[end]] >= 0)
            vec_put(force, land->set->slot[spring->atoms[end]], d[end]);
    terrain_slopes(land, force, amounts);
    yield(land, amounts);
}

/* Each bond goes the way that agrees with the most broken one. */
static void add_bonds(const Terrain *land, const Local *local, const double *x, double *amounts) {
    const Spring *first = (const Spring *)local->springs->data;
    const Spring *end = first + local->springs->len;
    const int *numbers = local->potential->numbers;
    const Spring *lead = first;
    for (const Spring *spring = first; spring < end; spring++)
        lead = brokenness(spring, numbers, x) > brokenness(lead, numbers, x) ? spring : lead;
    g_autofree double *led = vector_new(land->n_modes);
    g_autofree double *part = vector_new(land->n_modes);
    pull_apart(land, lead, x, led);
    for (const Spring *spring = first; spring < end; spring++) {
        double weight = brokenness(spring, numbers, x);
        if (weight < 0.01)
            continue;
        pull_apart(land, spring, x, part);
        vector_add(land->n_modes, amounts, copysign(weight, vector_dot(land->n_modes, part, led)),
                   part);
    }
}

void mode_guess(const Terrain *land, const Local *local, const double *x, double *amounts) {
    size_t m = land->n_modes;
    g_autofree double *part = vector_copy(m, land->slopes);
    g_autofree double *scatter = vector_new(land->n);
    vector_scale(m, amounts, 0);
    if (local->springs->len)
        add_bonds(land, local, x, amounts);
    yield(land, part);
    vector_add(m, amounts, copysign(ADMIXTURE, vector_dot(m, amounts, part)), part);
    vector_normalise(m, amounts);
    for (size_t i = 0; i < land->n; i++)
        scatter[i] = sin((double)(i * i + 1));
    terrain_resolve(land, scatter, part);
    yield(land, part);
    vector_add(m, amounts, ADMIXTURE, part);
}
