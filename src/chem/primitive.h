/* An internal coordinate with a rough force constant. Lists of them are the model Hessians that
 * guide a search; they never enter an energy that is reported. */
#pragma once

#include "chem/geometry.h"

#include <glib.h>

typedef enum {
    PRIMITIVE_STRETCH,
    PRIMITIVE_BEND,
    PRIMITIVE_TORSION,
    /* The Cartesian components of the sum of the two unit bond vectors at atoms[1], which replace
     * an angle that is nearly straight. */
    PRIMITIVE_STRAIGHT_X,
    PRIMITIVE_STRAIGHT_Y,
    PRIMITIVE_STRAIGHT_Z,
} PrimitiveKind;

typedef struct {
    PrimitiveKind kind;
    int atoms[4];
    double k; /* hartree per squared bohr or radian */
} Primitive;

int primitive_n_atoms(const Primitive *primitive);
/* The coordinate at x, and its derivatives. */
double primitive_value(const Primitive *primitive, const double *x, Vec d[4]);

/* These append to a GArray of Primitive, and leave out or replace what is ill-defined at x. */
void primitives_add_stretch(GArray *primitives, const int atoms[2], double k);
void primitives_add_bend(GArray *primitives, const double *x, const int atoms[3], double k);
void primitives_add_torsion(GArray *primitives, const double *x, const int atoms[4], double k);
