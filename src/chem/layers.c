#include "chem/layers.h"

#include "chem/selection.h"
#include "chem/units.h"

#include <math.h>

double layer_b_factor(Layer layer) {
    return 10.0 * (int)layer;
}

bool layers_from_b_factors(const Structure *structure, Layer *layers) {
    int n_marked = 0;
    int n_model = 0;
    for (int i = 0; i < structure->n_atoms; i++) {
        layers[i] = LAYER_MOVABLE;
        for (int layer = 0; layer < N_LAYERS; layer++)
            if (fabs(structure->atoms[i].b_factor - layer_b_factor((Layer)layer)) <= 1) {
                layers[i] = (Layer)layer;
                n_marked++;
            }
        n_model += layers[i] == LAYER_ML;
    }
    return n_model > 0 && n_model < structure->n_atoms && 5 * n_marked >= 4 * structure->n_atoms;
}

void layers_around_model(const Structure *structure, const bool *model, double radius,
                         Layer *layers) {
    g_autofree bool *near = g_new0(bool, structure->n_atoms);
    select_near(structure, model, radius, near);
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        bool has_model = false;
        bool reaches = false;
        for (int i = start; i < end; i++) {
            has_model |= model[i];
            reaches |= near[i];
        }
        for (int i = start; i < end; i++) {
            Layer outside = (has_model ? near[i] : reaches) ? LAYER_MOVABLE : LAYER_FROZEN;
            layers[i] = model[i] ? LAYER_ML : outside;
        }
    }
}

/* The radii from `low` up to `high`, in angstrom. */
typedef struct {
    double low, high;
} Radii;

static double *distances_to_model(int n_atoms, const double *x, const Layer *layers) {
    double *distances = g_new0(double, n_atoms);
    for (int i = 0; i < n_atoms; i++)
        distances[i] = INFINITY;
    for (int c = 0; c < n_atoms; c++)
        for (int i = 0; layers[c] == LAYER_ML && i < n_atoms; i++)
            distances[i] = fmin(distances[i], atom_distance(x, c, i) * ANGSTROM_PER_BOHR);
    return distances;
}

/* Those for which layers_around_model gives these layers; there may be none. */
static Radii radii_of(const Structure *structure, const double *x, const Layer *layers) {
    g_autofree double *distances = distances_to_model(structure->n_atoms, x, layers);
    Radii radii = {0, INFINITY};
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        double nearest = INFINITY;
        for (int i = start; i < end; i++)
            nearest = fmin(nearest, distances[i]);
        for (int i = start; i < end; i++) {
            double distance = nearest == 0 ? distances[i] : nearest;
            if (layers[i] == LAYER_MOVABLE)
                radii.low = fmax(radii.low, distance);
            else if (layers[i] == LAYER_FROZEN)
                radii.high = fmin(radii.high, distance);
        }
    }
    return radii;
}

static double roundest(Radii radii) {
    static const double steps[] = {1, 0.5, 0.1, 0.01};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        if (ceil(radii.low / steps[i]) * steps[i] < radii.high)
            return ceil(radii.low / steps[i]) * steps[i];
    return radii.low;
}

bool layers_were_measured_at(const Structure *structure, const double *x, const Layer *layers,
                             double *radius) {
    Radii there = radii_of(structure, x, layers);
    if (there.low >= there.high || isinf(there.high))
        return false;
    bool usual = there.low <= USUAL_MOVABLE_RADIUS && USUAL_MOVABLE_RADIUS < there.high;
    *radius = (usual ? USUAL_MOVABLE_RADIUS : roundest(there)) * BOHR_PER_ANGSTROM;
    Radii here = radii_of(structure, structure->x, layers);
    return usual || here.low >= here.high;
}

void layers_count(const Layer *layers, int n_atoms, int counts[N_LAYERS]) {
    counts[LAYER_ML] = counts[LAYER_MOVABLE] = counts[LAYER_FROZEN] = 0;
    for (int i = 0; i < n_atoms; i++)
        counts[layers[i]]++;
}

double layers_radius(const Structure *structure, const Layer *layers) {
    g_autoptr(GArray) model = g_array_new(FALSE, FALSE, sizeof(int));
    for (int atom = 0; atom < structure->n_atoms; atom++)
        if (layers[atom] == LAYER_ML)
            g_array_append_val(model, atom);
    double radius = 0;
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        double nearest = INFINITY;
        for (int atom = start; atom < end; atom++)
            for (guint i = 0; layers[atom] == LAYER_MOVABLE && i < model->len; i++)
                nearest =
                    fmin(nearest, atom_distance(structure->x, atom, g_array_index(model, int, i)));
        radius = isfinite(nearest) ? fmax(radius, nearest + 1e-6) : radius;
    }
    return radius;
}
