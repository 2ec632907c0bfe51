#include "chem/symmetry.h"

#include "chem/geometry.h"
#include "chem/units.h"
#include "math/superposition.h"
#include "math/vector.h"

#include <glib.h>
#include <stdbool.h>

#define TOLERANCE (0.02 * BOHR_PER_ANGSTROM)

/* Positions are taken from the centroid, which every symmetry leaves in place. */
typedef struct {
    int n_atoms;
    const int *numbers;
    double *x;
    const int *all; /* 0, 1, 2, ... */
} Molecule;

static bool alike(const Molecule *m, int a, int b) {
    return m->numbers[a] == m->numbers[b] &&
           fabs(vec_norm(vec_at(m->x, a)) - vec_norm(vec_at(m->x, b))) < TOLERANCE;
}

/* An atom of the same element near `place`, or -1. */
static int atom_near(const Molecule *m, int like, Vec place, double reach) {
    for (int atom = 0; atom < m->n_atoms; atom++)
        if (m->numbers[atom] == m->numbers[like] &&
            vec_norm(vec_sub(vec_at(m->x, atom), place)) < reach)
            return atom;
    return -1;
}

/* Two atoms fix a rotation only roughly, so it is fitted again to all once they are paired. */
static bool is_symmetry(const Molecule *m, const int from[2], const int to[2]) {
    double before[4][3];
    double after[4][3];
    for (int i = 0; i < 4; i++) {
        vec_put(before[i], 0, vec_scale(i < 2 ? 1 : -1, vec_at(m->x, from[i % 2])));
        vec_put(after[i], 0, vec_scale(i < 2 ? 1 : -1, vec_at(m->x, to[i % 2])));
    }
    Rotation rough = superpose(&before[0][0], &after[0][0], (int[]){0, 1, 2, 3}, 4).rotation;
    g_autofree double *target = vector_new(3 * (size_t)m->n_atoms);
    for (int atom = 0; atom < m->n_atoms; atom++) {
        int image = atom_near(m, atom, rotate(rough, vec_at(m->x, atom)), 10 * TOLERANCE);
        if (image < 0)
            return false;
        vec_put(target, atom, vec_at(m->x, image));
    }
    Rotation fitted = superpose(m->x, target, m->all, m->n_atoms).rotation;
    for (int atom = 0; atom < m->n_atoms; atom++)
        if (vec_norm(vec_sub(rotate(fitted, vec_at(m->x, atom)), vec_at(target, atom))) > TOLERANCE)
            return false;
    return true;
}

/* The atom farthest from the centroid or, given an axis, from that. */
static int outermost(const Molecule *m, const Vec *axis, double *distance) {
    int best = 0;
    *distance = 0;
    for (int atom = 0; atom < m->n_atoms; atom++) {
        Vec r = vec_at(m->x, atom);
        double length = vec_norm(axis ? vec_cross(*axis, r) : r);
        if (length > *distance) {
            *distance = length;
            best = atom;
        }
    }
    return best;
}

static int count_rotations(const Molecule *m) {
    double radius = 0;
    double width = 0;
    int from[2] = {outermost(m, NULL, &radius), 0};
    if (radius == 0)
        return 1;
    Vec axis = vec_scale(1 / radius, vec_at(m->x, from[0]));
    from[1] = outermost(m, &axis, &width);
    if (width < TOLERANCE) { /* linear: can it be turned end for end? */
        for (int atom = 0; atom < m->n_atoms; atom++)
            if (atom_near(m, atom, vec_scale(-1, vec_at(m->x, atom)), 2 * TOLERANCE) < 0)
                return 1;
        return 2;
    }
    int count = 0;
    for (int a = 0; a < m->n_atoms; a++)
        for (int b = 0; b < m->n_atoms && alike(m, from[0], a); b++)
            count += alike(m, from[1], b) &&
                     fabs(atom_distance(m->x, a, b) - atom_distance(m->x, from[0], from[1])) <
                         2 * TOLERANCE &&
                     is_symmetry(m, from, (int[]){a, b});
    return count;
}

int symmetry_number(int n_atoms, const int *numbers, const double *x) {
    g_autofree double *centred = vector_copy(3 * (size_t)n_atoms, x);
    g_autofree int *all = g_new(int, n_atoms);
    for (int atom = 0; atom < n_atoms; atom++)
        all[atom] = atom;
    Placement to_origin = superpose(x, x, all, n_atoms);
    to_origin.to = (Vec){0, 0, 0};
    placement_apply(to_origin, n_atoms, centred);
    return count_rotations(&(Molecule){n_atoms, numbers, centred, all});
}
