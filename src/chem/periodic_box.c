#include "chem/periodic_box.h"

#include "chem/units.h"

#include <glib.h>
#include <stdlib.h>

#define LONGEST_EDGE 1e5   /* angstrom */
#define FLATTEST_CELL 1e-3 /* its volume over the product of its edges */
#define SHORTER (1 - 1e-9) /* so that rounding cannot make a search go round */

static int by_length(const void *a, const void *b) {
    double difference = vec_norm(*(const Vec *)a) - vec_norm(*(const Vec *)b);
    return (difference > 0) - (difference < 0);
}

static bool take_if_shorter(Vec *axis, Vec other) {
    bool shorter = vec_norm(other) < SHORTER * vec_norm(*axis);
    if (shorter)
        *axis = other;
    return shorter;
}

static bool shorten(Vec *axis, Vec a, Vec b) {
    bool changed = take_if_shorter(
        axis, vec_sub(*axis, vec_scale(round(vec_dot(*axis, a) / vec_dot(a, a)), a)));
    for (int i = 1; i < 9; i++) {
        Vec steps = adjacent_image(i);
        changed |= take_if_shorter(
            axis, vec_add(*axis, vec_add(vec_scale(steps.x, a), vec_scale(steps.y, b))));
    }
    return changed;
}

/* Minkowski reduction, after which only adjacent images border on a point's Wigner-Seitz cell. */
static void reduce(Vec axes[3]) {
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < 3; i++)
            changed |= shorten(&axes[i], axes[(i + 1) % 3], axes[(i + 2) % 3]);
    }
    qsort(axes, 3, sizeof *axes, by_length);
}

PeriodicBox box_from_parameters(const double lengths[3], const double angles[3]) {
    PeriodicBox box = {.exists = true};
    double cosines[3];
    for (int i = 0; i < 3; i++) {
        if (!(lengths[i] >= NARROWEST_BOX && lengths[i] < LONGEST_EDGE && angles[i] > 0 &&
              angles[i] < 180))
            return (PeriodicBox){0};
        box.lengths[i] = lengths[i];
        box.angles[i] = angles[i];
        cosines[i] = sin((90 - angles[i]) * G_PI / 180); /* exactly 0 for a right angle */
    }
    Vec b = {cosines[2], sqrt(1 - cosines[2] * cosines[2]), 0};
    Vec c = {cosines[1], (cosines[0] - cosines[1] * b.x) / b.y, 0};
    c.z = sqrt(1 - vec_dot(c, c));
    if (!(b.y * c.z > FLATTEST_CELL))
        return (PeriodicBox){0};
    Vec directions[] = {{1, 0, 0}, b, c};
    for (int i = 0; i < 3; i++)
        box.axes[i] = vec_scale(lengths[i] * BOHR_PER_ANGSTROM, directions[i]);
    reduce(box.axes);
    for (int i = 0; i < 3; i++) {
        Vec normal = vec_cross(box.axes[(i + 1) % 3], box.axes[(i + 2) % 3]);
        box.duals[i] = vec_scale(1 / vec_dot(normal, box.axes[i]), normal);
        if (vec_norm(box.duals[i]) * NARROWEST_BOX * BOHR_PER_ANGSTROM > 1)
            return (PeriodicBox){0};
    }
    return box;
}

Vec box_fractions(const PeriodicBox *box, Vec position) {
    return (Vec){vec_dot(box->duals[0], position), vec_dot(box->duals[1], position),
                 vec_dot(box->duals[2], position)};
}

Vec box_vector(const PeriodicBox *box, Vec fractions) {
    return vec_add(
        vec_scale(fractions.x, box->axes[0]),
        vec_add(vec_scale(fractions.y, box->axes[1]), vec_scale(fractions.z, box->axes[2])));
}

Vec box_nearest_image(const PeriodicBox *box, Vec difference) {
    Vec fractions = box_fractions(box, difference);
    Vec image = {-round(fractions.x), -round(fractions.y), -round(fractions.z)};
    Vec rest = vec_add(difference, box_vector(box, image));
    bool changed = box->exists && 2 * vec_norm(rest) > vec_norm(box->axes[0]);
    while (changed) {
        changed = false;
        for (int i = 1; i < N_ADJACENT_IMAGES; i++)
            if (take_if_shorter(&rest, vec_add(rest, box_vector(box, adjacent_image(i))))) {
                image = vec_add(image, adjacent_image(i));
                changed = true;
            }
    }
    return image;
}

double box_distance(const PeriodicBox *box, Vec difference) {
    return vec_norm(vec_add(difference, box_vector(box, box_nearest_image(box, difference))));
}
