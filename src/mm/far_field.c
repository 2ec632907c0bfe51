#include "mm/far_field.h"

#include "chem/curvature.h"

#include <string.h>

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
    SinglePairs *single;
    bool rough;
    GArray **near;  /* by movable block of the Pairs: the frozen sites that `single` lists */
    Series *series; /* by movable site */
    double energy;  /* at the centre */
    double *scratch;
    /* The last sum over all pairs with a movable atom, for a search expands where it has just been.
     */
    Site *whole_at;
    double whole_energy, *whole_gradient;
};

FarField *far_field_new(Pairs *pairs, SinglePairs *single) {
    FarField *field = g_new0(FarField, 1);
    field->pairs = pairs;
    field->single = single;
    field->near = g_new0(GArray *, pairs->n_movable_blocks + 1);
    field->series = g_new0(Series, pairs->n_movable);
    field->scratch = g_new0(double, 3 * (size_t)pairs->topology->n_atoms);
    field->whole_at = g_new0(Site, pairs->n_sites + 1);
    field->whole_gradient = g_new0(double, 3 * (size_t)pairs->topology->n_atoms);
    return field;
}

void far_field_free(FarField *field) {
    g_free((void *)field->near);
    g_free(field->series);
    g_free(field->scratch);
    g_free(field->whole_at);
    g_free(field->whole_gradient);
    g_free(field);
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

/* Block b of the SinglePairs ends before this site. */
static int block_end(const FarField *field, int b) {
    return MIN((b + 1) * SINGLE_BLOCK_SIZE, field->pairs->n_movable);
}

static bool has_drifted(const FarField *field, int b) {
    for (int site = b * SINGLE_BLOCK_SIZE; site < block_end(field, b); site++)
        if (vec_norm(vec_sub(pairs_position(field->pairs, site), field->series[site].surveyed)) >
            DRIFT_LIMIT)
            return true;
    return false;
}

static void survey(FarField *field, int b) {
    const Pairs *pairs = field->pairs;
    GArray *near = single_pairs_list(field->single, b);
    g_autofree int *far = g_new(int, pairs->n_sites);
    size_t n_far = 0;
    guint n_near = 0;
    for (int frozen = pairs->n_movable; frozen < pairs->n_sites; frozen++)
        if (n_near < near->len && g_array_index(near, int, n_near) == frozen)
            n_near++;
        else
            far[n_far++] = frozen;
    for (int site = b * SINGLE_BLOCK_SIZE; site < block_end(field, b); site++) {
        field->near[site / BLOCK_SIZE] = near;
        field->series[site].surveyed = pairs_position(pairs, site);
        field->series[site].curvature = sum_curvature(pairs, site, far, n_far);
    }
}

static void sum_whole(FarField *field) {
    Pairs *pairs = field->pairs;
    for (int site = 0; site < pairs->n_movable; site++)
        vec_put(field->whole_gradient, pairs->atom_of[site], (Vec){0, 0, 0});
    field->whole_energy = pairs_movable_energy(pairs, NULL, field->whole_gradient);
    memcpy(field->whole_at, pairs->sites, (size_t)pairs->n_sites * sizeof(Site));
}

static double add_whole(const FarField *field, double *gradient) {
    for (int site = 0; site < field->pairs->n_movable; site++) {
        int atom = field->pairs->atom_of[site];
        vec_accumulate(gradient, atom, 1, vec_at(field->whole_gradient, atom));
    }
    return field->whole_energy;
}

static bool has_whole(const FarField *field) {
    for (int site = 0; site < field->pairs->n_sites; site++) {
        const Site *now = &field->pairs->sites[site];
        const Site *then = &field->whole_at[site];
        if (now->x != then->x || now->y != then->y || now->z != then->z)
            return false;
    }
    return true;
}

double far_field_exact(FarField *field, double *gradient) {
    Pairs *pairs = field->pairs;
    if (!has_whole(field))
        sum_whole(field);
    else if (pairs->side_task)
        pairs->side_task(pairs->side_task_context);
    pairs->side_task = NULL;
    return add_whole(field, gradient);
}

static double sum_near(FarField *field, double *gradient) {
    return field->rough ? single_pairs_energy(field->single, PAIRS_NEAR, gradient)
                        : pairs_movable_energy(field->pairs, field->near, gradient);
}

/* Centres the series here. Their slopes are `sign` times the scratch gradient, plus `whole`; the
 * first part is added to `gradient`. Either may be NULL. */
static void take_slopes(FarField *field, const double *whole, double sign, double *gradient) {
    for (int site = 0; site < field->pairs->n_movable; site++) {
        int atom = field->pairs->atom_of[site];
        Vec slope = vec_scale(sign, vec_at(field->scratch, atom));
        field->series[site].centre = pairs_position(field->pairs, site);
        field->series[site].slope = whole ? vec_add(slope, vec_at(whole, atom)) : slope;
        if (gradient)
            vec_accumulate(gradient, atom, 1, slope);
        vec_put(field->scratch, atom, (Vec){0, 0, 0});
    }
}

double far_field_expand(FarField *field, bool is_stale, bool rough, double *gradient) {
    Pairs *pairs = field->pairs;
    int n_blocks = (pairs->n_movable + SINGLE_BLOCK_SIZE - 1) / SINGLE_BLOCK_SIZE;
    field->rough = rough;
#pragma omp parallel for schedule(dynamic) num_threads(pairs->n_threads)
    for (int b = 0; b < n_blocks; b++)
        if (is_stale || has_drifted(field, b))
            survey(field, b);
    if (pairs->n_movable == pairs->n_sites)
        return sum_near(field, gradient);
    if (rough && !has_whole(field)) {
        double near = sum_near(field, gradient);
        field->energy = single_pairs_energy(field->single, PAIRS_FAR, field->scratch);
        take_slopes(field, NULL, 1, gradient);
        return near + field->energy;
    }
    double whole = far_field_exact(field, gradient);
    field->energy = whole - sum_near(field, field->scratch);
    take_slopes(field, field->whole_gradient, -1, NULL);
    return whole;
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
    return energy + sum_near(field, gradient);
}
