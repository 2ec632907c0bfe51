#include "chem/rigid_motions.h"

#include "math/matrix.h"
#include "math/superposition.h"

/* Atoms within this RMS distance (bohr) of a line have no rotation about it. A loose
 * minimisation can leave more of a bend than that, which only a Hessian tells from a real one. */
#define ON_A_LINE 0.02

typedef struct {
    Vec centre;
    double moments[3];
    double axes[3][3];
} Inertia;

static Inertia inertia_of(const double *x, const double *masses, const int *atoms, int count) {
    Inertia inertia = {.centre = centre_of_mass(x, masses, atoms, count)};
    for (int i = 0; i < count; i++) {
        int atom = atoms ? atoms[i] : i;
        Vec r = vec_sub(vec_at(x, atom), inertia.centre);
        double parts[] = {r.x, r.y, r.z};
        for (int a = 0; a < 3; a++)
            for (int b = 0; b < 3; b++)
                inertia.axes[a][b] +=
                    (masses ? masses[atom] : 1) * ((a == b) * vec_dot(r, r) - parts[a] * parts[b]);
    }
    matrix_diagonalise_small(3, &inertia.axes[0][0], inertia.moments);
    return inertia;
}

void principal_moments(const double *x, const double *masses, const int *atoms, int count,
                       double moments[3]) {
    vec_put(moments, 0, vec_at(inertia_of(x, masses, atoms, count).moments, 0));
}

Vec offset_from_line(Line line, Vec position) {
    Vec arm = vec_sub(position, line.point);
    return vec_sub(arm, vec_scale(vec_dot(arm, line.direction), line.direction));
}

Line long_axis(const double *x, const double *masses, const int *atoms, int count) {
    Inertia inertia = inertia_of(x, masses, atoms, count);
    return (Line){inertia.centre, vec_at(inertia.axes[0], 0)};
}

/* Does a rotation about this axis move the set? */
static bool rotation_moves(const double *x, const AtomSet *set, Vec centre, Vec axis) {
    double squares = 0;
    for (int i = 0; i < set->size; i++) {
        Vec velocity = vec_cross(axis, vec_sub(vec_at(x, set->atoms[i]), centre));
        squares += vec_dot(velocity, velocity);
    }
    return squares > set->size * ON_A_LINE * ON_A_LINE;
}

size_t rigid_motions(int n_atoms, const double *x, const bool *free, const AtomSet *set,
                     const double *scales, double *basis) {
    g_autofree int *frozen = g_new(int, n_atoms);
    int n_frozen = 0;
    for (int atom = 0; atom < n_atoms; atom++)
        if (!free[atom])
            frozen[n_frozen++] = atom;
    Inertia frame = n_frozen ? inertia_of(x, NULL, frozen, n_frozen)
                             : inertia_of(x, NULL, set->atoms, set->size);
    size_t n = atom_set_dimension(set);
    size_t count = 0;
    for (int motion = n_frozen ? 3 : 0; motion < MAX_RIGID_MOTIONS; motion++) {
        bool is_rotation = motion >= 3;
        int which = is_rotation ? MAX_RIGID_MOTIONS - 1 - motion : motion;
        Vec axis = vec_at(frame.axes[which], 0);
        if (is_rotation && ((n_frozen && frame.moments[which] > n_frozen * ON_A_LINE * ON_A_LINE) ||
                            !rotation_moves(x, set, frame.centre, axis)))
            continue;
        for (int i = 0; i < set->size; i++) {
            Vec arm = vec_sub(vec_at(x, set->atoms[i]), frame.centre);
            vec_put(basis + count * n, i,
                    vec_scale(scales ? scales[i] : 1, is_rotation ? vec_cross(axis, arm) : axis));
        }
        count += basis_extend(n, basis, count) > 1e-3;
    }
    return count;
}
