/* Distances, angles and torsions of atoms in a coordinate array [n][3], with their derivatives
 * d[i] with respect to the position of the i-th atom named. */
#pragma once

#include "math/vec3.h"

static inline double atom_distance(const double *x, int a, int b) {
    return vec_norm(vec_between(x, a, b));
}

static inline double geometry_stretch(const double *x, const int atoms[2], Vec d[2]) {
    Vec bond = vec_between(x, atoms[0], atoms[1]);
    double length = vec_norm(bond);
    d[1] = vec_scale(1 / length, bond);
    d[0] = vec_scale(-1, d[1]);
    return length;
}

/* The angle at atoms[1]. A straight one has no derivative, and gets zeros. */
static inline double geometry_bend(const double *x, const int atoms[3], Vec d[3]) {
    Vec u = vec_between(x, atoms[1], atoms[0]);
    Vec v = vec_between(x, atoms[1], atoms[2]);
    Vec normal = vec_cross(u, v);
    double area = fmax(vec_norm(normal), 1e-100);
    d[0] = vec_scale(1 / (vec_dot(u, u) * area), vec_cross(u, normal));
    d[2] = vec_scale(1 / (vec_dot(v, v) * area), vec_cross(normal, v));
    d[1] = vec_scale(-1, vec_add(d[0], d[2]));
    return atan2(area, vec_dot(u, v));
}

typedef struct {
    double cos, sin;
} Turn;

/* The IUPAC torsion angle, with the derivatives of Blondel and Karplus 1996, which hold at 0 and
 * 180 degrees. With three atoms in line it is undefined: 0, with zero derivatives. */
static inline Turn geometry_torsion(const double *x, const int atoms[4], Vec d[4]) {
    Vec first = vec_between(x, atoms[0], atoms[1]);
    Vec axis = vec_between(x, atoms[1], atoms[2]);
    Vec last = vec_between(x, atoms[2], atoms[3]);
    Vec m = vec_cross(first, axis);
    Vec n = vec_cross(axis, last);
    double mm = vec_dot(m, m);
    double nn = vec_dot(n, n);
    if (mm < 1e-16 || nn < 1e-16) {
        d[0] = d[1] = d[2] = d[3] = (Vec){0, 0, 0};
        return (Turn){1, 0};
    }
    double axis2 = vec_dot(axis, axis);
    double length = sqrt(axis2);
    d[0] = vec_scale(-length / mm, m);
    d[3] = vec_scale(length / nn, n);
    Vec shared = vec_sub(vec_scale(vec_dot(last, axis) / axis2, d[3]),
                         vec_scale(vec_dot(first, axis) / axis2, d[0]));
    d[1] = vec_sub(shared, d[0]);
    d[2] = vec_scale(-1, vec_add(shared, d[3]));
    double scale = 1 / sqrt(mm * nn);
    return (Turn){vec_dot(m, n) * scale, length * vec_dot(first, n) * scale};
}
