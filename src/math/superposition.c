/* Kabsch superposition, by Horn's quaternion method. */
#include "math/superposition.h"

#include "math/matrix.h"

Vec centre_of_mass(const double *x, const double *masses, const int *atoms, int count) {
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

Vec rotate(Rotation rotation, Vec v) {
    Vec twice = vec_scale(2, vec_cross(rotation.v, v));
    return vec_add(vec_add(v, vec_scale(rotation.w, twice)), vec_cross(rotation.v, twice));
}

Placement superpose(const double *x, const double *target, const int *atoms, int count) {
    Placement placement = {centre_of_mass(x, NULL, atoms, count),
                           centre_of_mass(target, NULL, atoms, count),
                           {1, {0, 0, 0}}};
    Vec s[3] = {{0, 0, 0}};
    for (int i = 0; i < count; i++) {
        Vec a = vec_sub(vec_at(x, atoms[i]), placement.from);
        Vec b = vec_sub(vec_at(target, atoms[i]), placement.to);
        s[0] = vec_add(s[0], vec_scale(a.x, b));
        s[1] = vec_add(s[1], vec_scale(a.y, b));
        s[2] = vec_add(s[2], vec_scale(a.z, b));
    }
    /* The slight bias picks the smallest rotation where the atoms lie on a line and leave it
     * open. */
    double horn[4][4] = {
        {s[0].x + s[1].y + s[2].z + 1e-10, s[1].z - s[2].y, s[2].x - s[0].z, s[0].y - s[1].x},
        {0, s[0].x - s[1].y - s[2].z, s[0].y + s[1].x, s[2].x + s[0].z},
        {0, 0, s[1].y - s[0].x - s[2].z, s[1].z + s[2].y},
        {0, 0, 0, s[2].z - s[0].x - s[1].y}};
    double values[4];
    matrix_diagonalise_small(4, &horn[0][0], values);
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
