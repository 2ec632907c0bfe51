/* The box of a periodic simulation. An image is named by a Vec of whole numbers, which count steps
 * along the axes. */
#pragma once

#include "math/vec3.h"

#include <stdbool.h>

#define NARROWEST_BOX 8.0 /* angstrom, between opposite faces */

/* All zero where there is none. */
typedef struct {
    bool exists;
    double lengths[3], angles[3]; /* as in the file: angstrom and degrees */
    Vec axes[3];                  /* bohr; the lattice's shortest basis, the shortest first */
    Vec duals[3];                 /* duals[i] . axes[j] is 1 if i = j, and else 0 */
} PeriodicBox;

/* With a along x and b in the xy plane. There is none if the numbers describe no cell, or one too
 * narrow for a simulation, such as the 1 angstrom cube that stands for none in a PDB file. */
PeriodicBox box_from_parameters(const double lengths[3], const double angles[3]);

/* A position in units of the axes, and back. */
Vec box_fractions(const PeriodicBox *box, Vec position);
Vec box_vector(const PeriodicBox *box, Vec fractions);

/* The image of `difference` that is shortest; (0, 0, 0) if there is no box. */
Vec box_nearest_image(const PeriodicBox *box, Vec difference);
/* Its length. */
double box_distance(const PeriodicBox *box, Vec difference);

/* The image (0, 0, 0) and those around it, for an index from 0 up to N_ADJACENT_IMAGES. */
enum { N_ADJACENT_IMAGES = 27 };
static inline Vec adjacent_image(int index) {
    static const double steps[] = {0, 1, -1};
    return (Vec){steps[index % 3], steps[index / 3 % 3], steps[index / 9]};
}

static inline bool same_image(Vec a, Vec b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}
