#include "mm/far_field.h"

#include "chem/curvature.h"

/* Beyond every excluded pair, and far enough for the series to hold over an angstrom. */
#define NEAR_RADIUS (6.5 * BOHR_PER_ANGSTROM)
/* The neighbour lists and curvatures are made again once an atom has drifted this far. */
#define DRIFT_LIMIT (0.8 * BOHR_PER_ANGSTROM)

typedef struct {
    Vec surveyed; /* where it was when the lists were made */
    Vec centre;
    Vec slope;
    Tensor curvature;
} Series;

struct FarField {
    Pairs *pairs;
    GArray **near;  /* by movable block: frozen sites */
    Series *series; /* by movable site */
    double energy;  /* at the centre */
    double *scratch[2];
};

FarField *far_field_new(Pairs *pairs) {
    FarField *field = g_new0(FarField, 1);
    field->pairs = pairs;
    field->near = g_new(GArray *, pairs->n_movable_blocks + 1);
    for (int b = 0; b < pairs->n_movable_blocks; b++)
        field->near[b] = g_array_new(FALSE, FALSE, sizeof(int));
    field->series = g_new0(Series, pairs->n_movable);
    for (int i = 0; i < 2; i++)
        field->scratch[i] = g_new0(double, 3 * (size_t)pairs->topology->n_atoms);
    return field;
}

void far_field_free(FarField *field) {
    for (int b = 0; b < field->pairs->n_movable_blocks; b++)
        g_array_unref(field->near[b]);
    g_free((void *)field->near);
    g_free(field->series);
    g_free(field->scratch[0]);
    g_free(field->scratch[1]);
    g_free(field);
}

static bool is_near(const Pairs *pairs, const BlockLayout *block, int frozen) {
    for (int site = block->first; site < block->first + block->count; site++) {
        Vec d = vec_sub(pairs_position(pairs, site), pairs_position(pairs, frozen));
        if (vec_dot(d, d) < NEAR_RADIUS * NEAR_RADIUS)
            return true;
    }
    return false;
}

/* Second derivatives of Coulomb and dispersion energies; repulsion does not reach this far. */
static Tensor sum_curvature(const Pairs *pairs, int site, const int *far, size_t n_far) {
    const double *lj_b =
        pairs->topology->lj_b + (size_t)pairs->types[site] * (size_t)pairs->topology->n_types;
    Vec diagonal = {0, 0, 0};
    Vec mixed = {0, 0, 0}; /* xy, yz, zx */
    for (size_t n = 0; n < n_far; n++) {
        Vec d = vec_sub(pairs_position(pairs, site), pairs_position(pairs, far[n]));
        double r2 = 1 / vec_dot(d, d);
        double coulomb = pairs->sites[site].q * pairs->sites[far[n]].q * sqrt(r2);
        double dispersion = lj_b[pairs->types[far[n]]] * r2 * r2 * r2;
        double across = (6 * dispersion - coulomb) * r2;
        Vec along = vec_scale((3 * coulomb - 48 * dispersion) * r2 * r2, d);
        diagonal = vec_add(diagonal, (Vec){along.x * d.x + across, along.y * d.y + across,
                                           along.z * d.z + across});
        mixed = vec_add(mixed, (Vec){along.x * d.y, along.y * d.z, along.z * d.x});
    }
    return tensor_symmetric(diagonal, mixed);
}

static bool has_drifted(const FarField *field, const BlockLayout *block) {
    for (int site = block->first; site < block->first + block->count; site++)
        if (vec_norm(vec_sub(pairs_position(field->pairs, site), field->series[site].surveyed)) >
            DRIFT_LIMIT)
            return true;
    return false;
}

static void survey(FarField *field, int b) {
    const Pairs *pairs = field->pairs;
    const BlockLayout *block = &pairs->blocks[b];
    g_autofree int *far = g_new(int, pairs->n_sites);
    size_t n_far = 0;
    g_array_set_size(field->near[b], 0);
    for (int frozen = pairs->n_movable; frozen < pairs->n_sites; frozen++)
        if (is_near(pairs, block, frozen))
            g_array_append_val(field->near[b], frozen);
        else
            far[n_far++] = frozen;
    for (int site = block->first; site < block->first + block->count; site++) {
        field->series[site].surveyed = pairs_position(pairs, site);
        field->series[site].curvature = sum_curvature(pairs, site, far, n_far);
    }
}

double far_field_expand(FarField *field, bool frozen_moved, double *gradient) {
    Pairs *pairs = field->pairs;
    if (pairs->n_movable == pairs->n_sites)
        return pairs_movable_energy(pairs, NULL, gradient);
#pragma omp parallel for schedule(dynamic) num_threads(pairs->n_threads)
    for (int b = 0; b < pairs->n_movable_blocks; b++)
        if (frozen_moved || has_drifted(field, &pairs->blocks[b]))
            survey(field, b);
    double *whole = field->scratch[0];
    double *near = field->scratch[1];
    double energy = pairs_movable_energy(pairs, NULL, whole);
    field->energy = energy - pairs_movable_energy(pairs, field->near, near);
    for (int site = 0; site < pairs->n_movable; site++) {
        int atom = pairs->atom_of[site];
        field->series[site].centre = pairs_position(pairs, site);
        field->series[site].slope = vec_sub(vec_at(whole, atom), vec_at(near, atom));
        vec_accumulate(gradient, atom, 1, vec_at(whole, atom));
        vec_put(whole, atom, (Vec){0, 0, 0});
        vec_put(near, atom, (Vec){0, 0, 0});
    }
    return energy;
}

double far_field_energy(FarField *field, double *gradient) {
    Pairs *pairs = field->pairs;
    double energy = field->energy;
    for (int site = 0; site < pairs->n_movable; site++) {
        const Series *series = &field->series[site];
        Vec shift = vec_sub(pairs_position(pairs, site), series->centre);
        Vec change = {vec_dot(series->curvature.row[0], shift),
                      vec_dot(series->curvature.row[1], shift),
                      vec_dot(series->curvature.row[2], shift)};
        energy += vec_dot(shift, vec_add(series->slope, vec_scale(0.5, change)));
        vec_accumulate(gradient, pairs->atom_of[site], 1, vec_add(series->slope, change));
    }
    return energy + pairs_movable_energy(pairs, field->near, gradient);
}
