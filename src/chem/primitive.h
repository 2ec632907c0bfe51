/* An internal coordinate with a rough force constant. Lists of them are the model Hessians that
 * guide a search; they never enter an energy that is reported. */
#pragma once

#include "chem/geometry.h"

#include <glib.h>

typedef enum {
    SPRING_STRETCH,
    SPRING_BEND,
    SPRING_TORSION,
    /* The Cartesian components of the sum of the two unit bond vectors at atoms[1], which stand
     * in for an angle that is nearly straight. */
    SPRING_STRAIGHT_X,
    SPRING_STRAIGHT_Y,
    SPRING_STRAIGHT_Z,
} SpringKind;

typedef struct {
    SpringKind kind;
    int atoms[4];
    double k; /* hartree per squared bohr or radian */
} Spring;

int spring_n_atoms(const Spring *spring);
/* The coordinate at x, and its derivatives. */
double spring_value(const Spring *spring, const double *x, Vec d[4]);

/* These append to a GArray of Spring, and leave out or replace what is ill-defined at x. */
void springs_add_stretch(GArray *springs, const int atoms[2], double k);
void springs_add_bend(GArray *springs, const double *x, const int atoms[3], double k);
void springs_add_torsion(GArray *springs, const double *x, const int atoms[4], double k);
