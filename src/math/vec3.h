/* Vectors in three dimensions, and their places in a coordinate array [n][3]. */
#pragma once

#include <math.h>
#include <stddef.h>

typedef struct {
    double x, y, z;
} Vec;

static inline Vec vec_at(const double *array, int atom) {
    const double *p = array + 3 * (size_t)atom;
    return (Vec){p[0], p[1], p[2]};
}

static inline void vec_put(double *array, int atom, Vec v) {
    double *p = array + 3 * (size_t)atom;
    p[0] = v.x;
    p[1] = v.y;
    p[2] = v.z;
}

static inline Vec vec_add(Vec a, Vec b) {
    return (Vec){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline Vec vec_sub(Vec a, Vec b) {
    return (Vec){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline Vec vec_scale(double factor, Vec a) {
    return (Vec){factor * a.x, factor * a.y, factor * a.z};
}

static inline double vec_dot(Vec a, Vec b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline Vec vec_cross(Vec a, Vec b) {
    return (Vec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vec_norm(Vec a) {
    return sqrt(vec_dot(a, a));
}

/* array[atom] += factor * v */
static inline void vec_accumulate(double *array, int atom, double factor, Vec v) {
    vec_put(array, atom, vec_add(vec_at(array, atom), vec_scale(factor, v)));
}

/* From atom `from` to atom `to`. */
static inline Vec vec_between(const double *x, int from, int to) {
    return vec_sub(vec_at(x, to), vec_at(x, from));
}

static inline Vec vec_unit(Vec v) {
    return vec_scale(1 / vec_norm(v), v);
}

/* Some vector at right angles to the unit vector u. */
static inline Vec vec_any_normal(Vec u) {
    return vec_cross(u, fabs(u.x) < 0.5 ? (Vec){1, 0, 0} : (Vec){0, 1, 0});
}
