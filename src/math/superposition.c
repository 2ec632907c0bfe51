#include "math/superposition.h"

#include "math/matrix.h"

#include <lapacke.h>

/* Atoms within this RMS distance (bohr) of a line cannot be turned about it. It is well above what
 * a minimisation leaves of a bend in a linear molecule, and far below any real one. */
#define ON_A_LINE 0.02

/* Small, and always finite. The eigenvectors replace the matrix, as rows. */
static void diagonalise(int n, double *a, double *values) {
    double work[16];
    LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'V', 'L', n, a, n, values, work, G_N_ELEMENTS(work));
}

typedef struct {
    Vec centre;
    double moments[3];
    double axes[3][3];
} Inertia;

static Vec centre_of(const double *x, const double *masses, const int *atoms, int count) {
    Vec sum = {0, 0, 0};
    double total = 0;
    for (int i = 0; i < count; i++) {
        int atom = atoms ? atoms[i] : i;
        double mass = masses ? masses[atom] : 1;
        sum = vec_add(sum, vec_scale(mass, vec_at(x, atom)));
        total += mass;
    }
    return vec_scale(1 / total, sum);
}

static Inertia inertia_of(const double *x, const double *masses, const int *atoms, int count) {
    Inertia inertia = {.centre = centre_of(x, masses, atoms, count)};
    for (int i = 0; i < count; i++) {
        int atom = atoms ? atoms[i] : i;
        Vec r = vec_sub(vec_at(x, atom), inertia.centre);
        double parts[] = {r.x, r.y, r.z};
        for (int a = 0; a < 3; a++)
            for (int b = 0; b < 3; b++)
                inertia.axes[a][b] +=
                    (masses ? masses[atom] : 1) * ((a == b) * vec_dot(r, r) - parts[a] * parts[b]);
    }
    diagonalise(3, &inertia.axes[0][0], inertia.moments);
    return inertia;
}

void principal_moments(const double *x, const double *masses, const int *atoms, int count,
                       double moments[3]) {
    vec_put(moments, 0, vec_at(inertia_of(x, masses, atoms, count).moments, 0));
}

/* Does turning about this axis move the set? */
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
        Vec axis = vec_at(frame.axes[motion % 3], 0);
        bool is_rotation = motion >= 3;
        if (is_rotation &&
            ((n_frozen && frame.moments[motion % 3] > n_frozen * ON_A_LINE * ON_A_LINE) ||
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

Vec rotate(Rotation rotation, Vec v) {
    Vec twice = vec_scale(2, vec_cross(rotation.v, v));
    return vec_add(vec_add(v, vec_scale(rotation.w, twice)), vec_cross(rotation.v, twice));
}

Placement superpose(const double *x, const double *target, const int *atoms, int count) {
    Placement placement = {
        centre_of(x, NULL, atoms, count), centre_of(target, NULL, atoms, count), {1, {0, 0, 0}}};
    Vec s[3] = {{0, 0, 0}};
    for (int i = 0; i < count; i++) {
        Vec a = vec_sub(vec_at(x, atoms[i]), placement.from);
        Vec b = vec_sub(vec_at(target, atoms[i]), placement.to);
        s[0] = vec_add(s[0], vec_scale(a.x, b));
        s[1] = vec_add(s[1], vec_scale(a.y, b));
        s[2] = vec_add(s[2], vec_scale(a.z, b));
    }
    /* The slight bias picks the least turn where the atoms lie on a line and leave it open. */
    double horn[4][4] = {
        {s[0].x + s[1].y + s[2].z + 1e-10, s[1].z - s[2].y, s[2].x - s[0].z, s[0].y - s[1].x},
        {0, s[0].x - s[1].y - s[2].z, s[0].y + s[1].x, s[2].x + s[0].z},
        {0, 0, s[1].y - s[0].x - s[2].z, s[1].z + s[2].y},
        {0, 0, 0, s[2].z - s[0].x - s[1].y}};
    double values[4];
    diagonalise(4, &horn[0][0], values);
    double sign = copysign(1, horn[3][0]);
    placement.rotation = (Rotation){sign * horn[3][0], vec_scale(sign, vec_at(&horn[3][1], 0))};
    return placement;
}

void placement_apply(Placement placement, int n_atoms, double *x) {
    for (int atom = 0; atom < n_atoms; atom++)
        vec_put(x, atom,
                vec_add(placement.to,
                        rotate(placement.rotation, vec_sub(vec_at(x, atom), placement.from))));
}
