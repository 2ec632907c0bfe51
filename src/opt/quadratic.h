/* A second-order model of an energy in internal coordinates q, about their centre. Its Hessian in q
 * is the diagonal of force constants, corrected by quasi-Newton updates from earlier gradients.
 *
 * Being quadratic in q and not in x, it stays good while groups rotate, and a step found on it is a
 * step in internal coordinates that needs no back-transformation. */
#pragma once

#include "opt/internal_coordinates.h"

/* A gradient that is known. Both arrays are compact over the modelled atoms. */
typedef struct {
    double *x;
    double *gradient;
    /* A probe lies close beside the last sample that is not a probe, and measures the curvature
     * there. */
    bool is_probe;
} Sample;

/* A GArray of Sample that owns their arrays. */
GArray *samples_new(void);

typedef enum { UPDATE_BFGS, UPDATE_BOFILL, UPDATE_FIT /* secant_fit.h */ } Update;

typedef struct {
    InternalsOptions internals;
    Update update;
    const double *gradient; /* compact: at the centre */
    const Sample *samples;  /* oldest first; the centre may be among them */
    size_t n_samples;
} QuadraticOptions;

typedef struct Quadratic Quadratic;

Quadratic *quadratic_new(const QuadraticOptions *options);
void quadratic_free(Quadratic *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Quadratic, quadratic_free)

Internals *quadratic_internals(const Quadratic *model);

/* The energy relative to the centre. Adds its gradient, for the modelled atoms. Both arrays are
 * [n_atoms][3]. */
double quadratic_evaluate(Quadratic *model, const double *x, double *gradient);

/* Writes the second derivatives along the paths of internals_back_transform, by their first
 * Cartesian step. Those paths curve, so a further energy that has the compact gradient `other`
 * (NULL for none) adds a term to its own Cartesian Hessian; that term is included here. */
void quadratic_hessian(Quadratic *model, const double *other, double *hessian);
