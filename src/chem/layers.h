/* The three layers of an ONIOM system, and how B-factors record them. */
#pragma once

#include "chem/structure.h"

typedef enum { LAYER_ML, LAYER_MOVABLE, LAYER_FROZEN, N_LAYERS } Layer;

#define USUAL_MOVABLE_RADIUS 8.0 /* angstrom, as define-layer has it */

double layer_b_factor(Layer layer);

/* Fills `layers` and returns true if the structure is layered: it has a QM atom, not every atom
 * is one, and at least 80% carry a layer's value. Any other value means movable. */
bool layers_from_b_factors(const Structure *structure, Layer *layers);

/* A residue without QM atoms is movable as a whole if it reaches within `radius` (bohr) of the
 * model; in one with QM atoms, the rest are judged one by one. */
void layers_around_model(const Structure *structure, const bool *model, double radius,
                         Layer *layers);

/* Are these the layers that layers_around_model gives at the positions x, and not those that were
 * meant for the structure's own? If so, *radius is the roundest that gives them. */
bool layers_were_measured_at(const Structure *structure, const double *x, const Layer *layers,
                             double *radius);

/* The least radius at which layers_around_model frees every residue that is movable in `layers`. */
double layers_radius(const Structure *structure, const Layer *layers);

void layers_count(const Layer *layers, int n_atoms, int counts[N_LAYERS]);
