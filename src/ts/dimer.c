#include "ts/dimer.h"

#include "math/matrix.h"
#include "math/vector.h"

/* Writes the direction to rotate in, and returns roughly how far. */
static double choose_plane(const DimerOptions *options, const double *axis, const double *change,
                           double curvature, double *across) {
    for (size_t k = 0; k < options->n; k++)
        across[k] = (curvature * axis[k] - change[k]) /
                    (fabs(options->curvatures[k]) + fabs(curvature) + 1e-12);
    basis_project_out(options->n, axis, 1, across);
    return vector_normalise(options->n, across);
}

bool dimer_rotate(const DimerOptions *options, double *axis, double *curvature, Error *error) {
    size_t n = options->n;
    g_autofree double *change = vector_new(n);
    g_autofree double *across = vector_new(n);
    g_autofree double *change_across = vector_new(n);
    if (!options->product(axis, change, options->context, error))
        return false;
    *curvature = vector_dot(n, axis, change);
    for (int rotation = 0; rotation < options->max_rotations; rotation++) {
        if (choose_plane(options, axis, change, *curvature, across) < options->least_angle)
            break;
        if (!options->product(across, change_across, options->context, error))
            return false;
        /* In the plane the curvature is a + b cos 2 angle + c sin 2 angle. */
        double b = (*curvature - vector_dot(n, across, change_across)) / 2;
        double c = (vector_dot(n, across, change) + vector_dot(n, axis, change_across)) / 2;
        double angle = atan2(-c, -b) / 2;
        cblas_drot((int)n, axis, 1, across, 1, cos(angle), sin(angle));
        cblas_drot((int)n, change, 1, change_across, 1, cos(angle), sin(angle));
        *curvature = vector_dot(n, axis, change);
    }
    return true;
}
