/* Second derivatives of distances, angles and torsions, and their way into a Cartesian Hessian. */
#pragma once

#include "chem/geometry.h"

typedef struct {
    Vec row[3];
} Tensor;

static inline Tensor tensor_outer(Vec a, Vec b) {
    return (Tensor){{vec_scale(a.x, b), vec_scale(a.y, b), vec_scale(a.z, b)}};
}

static inline Tensor tensor_scale(double factor, Tensor t) {
    return (Tensor){
        {vec_scale(factor, t.row[0]), vec_scale(factor, t.row[1]), vec_scale(factor, t.row[2])}};
}

static inline Tensor tensor_add(Tensor a, Tensor b) {
    return (Tensor){
        {vec_add(a.row[0], b.row[0]), vec_add(a.row[1], b.row[1]), vec_add(a.row[2], b.row[2])}};
}

static inline Tensor tensor_transpose(Tensor t) {
    return (Tensor){{{t.row[0].x, t.row[1].x, t.row[2].x},
                     {t.row[0].y, t.row[1].y, t.row[2].y},
                     {t.row[0].z, t.row[1].z, t.row[2].z}}};
}

static inline Tensor tensor_diagonal(double value) {
    return (Tensor){{{value, 0, 0}, {0, value, 0}, {0, 0, value}}};
}

/* From its elements xx, yy, zz and xy, yz, zx. */
static inline Tensor tensor_symmetric(Vec diagonal, Vec mixed) {
    return (Tensor){{{diagonal.x, mixed.x, mixed.z},
                     {mixed.x, diagonal.y, mixed.y},
                     {mixed.z, mixed.y, diagonal.z}}};
}

/* The block of a matrix with `dimension` columns that has atom a down and atom b across. */
static inline Tensor tensor_at(const double *matrix, size_t dimension, int a, int b) {
    const double *rows = matrix + 3 * (size_t)a * dimension;
    return (Tensor){
        {vec_at(rows, b), vec_at(rows + dimension, b), vec_at(rows + 2 * dimension, b)}};
}

/* An internal coordinate to second order: dd[i][j] has atom i down its rows and atom j across. */
typedef struct {
    int n_atoms;
    int atoms[4];
    double value;
    Vec d[4];
    Tensor dd[4][4];
} Curvature;

Curvature curvature_stretch(const double *x, const int atoms[2]);
/* A straight angle is taken as bent by a hair, which gives the exact limit for an energy whose
 * minimum is there. */
Curvature curvature_bend(const double *x, const int atoms[3]);
/* With three atoms in line, all zeros. */
Curvature curvature_torsion(const double *x, const int atoms[4]);

/* A Hessian of some of the atoms: `slot` gives each atom's place, or -1. */
typedef struct {
    const int *slot;
    size_t dimension;
    double *values; /* [dimension][dimension] */
} HessianView;

/* Adds to the one block with atom a down and atom b across, if both have a place. */
static inline void hessian_view_add(const HessianView *hessian, int a, int b, Tensor block) {
    if (hessian->slot[a] < 0 || hessian->slot[b] < 0)
        return;
    for (size_t i = 0; i < 3; i++)
        vec_accumulate(hessian->values + (3 * (size_t)hessian->slot[a] + i) * hessian->dimension,
                       hessian->slot[b], 1, block.row[i]);
}

/* Adds the Hessian of an energy with these first and second derivatives along the coordinate. */
void curvature_add(const HessianView *hessian, const Curvature *q, double slope, double stiffness);
/* Adds the term of a mixed derivative along two coordinates, in both triangles. */
void curvature_add_coupling(const HessianView *hessian, const Curvature *p, const Curvature *q,
                            double coupling);
