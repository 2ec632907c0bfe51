/* Dense symmetric matrices, [n][n] with both triangles filled, on LAPACK. Vectors are rows. */
#pragma once

#include "base/error.h"

/* LAPACK's threads would compete with OpenMP's, so it normally has one. For a large matrix,
 * `g_auto(WideAlgebra) wide = wide_algebra(n);` gives it all of them to the end of the block. */
typedef bool WideAlgebra;
WideAlgebra wide_algebra(size_t n);
void wide_algebra_end(const WideAlgebra *wide);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WideAlgebra, wide_algebra_end)

/* Zeroed, and never NULL. */
double *matrix_new(size_t rows, size_t columns);
void matrix_symmetrise(size_t n, double *a);
/* out = A v */
void matrix_apply(size_t n, const double *a, const double *v, double *out);
/* A += weight (u v' + v u') */
void matrix_add_outer(size_t n, double *a, double weight, const double *u, const double *v);

/* Takes out of v its parts along `count` orthonormal vectors. */
void basis_project_out(size_t n, const double *basis, size_t count, double *v);
/* Makes row `count` orthonormal to those before it. Returns the fraction of its length that was
 * new; the row is of use only if that is well above 0. */
double basis_extend(size_t n, double *basis, size_t count);

/* Turns `count` orthonormal vectors into the matrix's highest eigenvectors, and leaves the rest of
 * its spectrum as it is in the space orthogonal to them. */
void matrix_set_aside(size_t n, double *a, const double *basis, size_t count);

/* Every eigenvalue, rising. The eigenvectors replace the matrix. */
bool matrix_diagonalise(size_t n, double *a, double *values, Error *error);

/* The same for a finite matrix of at most four rows, without allocating. */
void matrix_diagonalise_small(int n, double *a, double *values);

/* Every eigenvalue, but eigenvectors only on request, which for a few is three times faster. */
typedef struct {
    size_t n;
    double *values; /* rising */
    double *reflectors, *scales, *diagonal, *subdiagonal;
} Spectrum;

/* Takes ownership of the matrix. With `roughly`, a large one is reduced in single precision, in
 * half the time. That moves an eigenvalue by some 1e-7 of the largest: for a Hessian, 0.1 / cm at
 * 20 / cm. */
Spectrum *spectrum_new(size_t n, double *a, bool roughly, Error *error);
void spectrum_free(Spectrum *spectrum);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spectrum, spectrum_free)
/* The lowest `count` eigenvectors, [count][n]. The caller frees them. */
double *spectrum_vectors(const Spectrum *spectrum, size_t count, Error *error);
