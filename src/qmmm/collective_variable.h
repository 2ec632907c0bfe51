/* A function of a few atoms that a restraint holds, a scan drives or a free energy is plotted
 * against: a distance, a linear combination of distances, an angle or a torsion. */
#pragma once

#include "chem/curvature.h"

#include <glib.h>
#include <stdbool.h>

enum { VARIABLE_MOST_DISTANCES = 8 };

typedef enum { VARIABLE_DISTANCES, VARIABLE_ANGLE, VARIABLE_TORSION } VariableKind;

/* Its value is in bohr or radians. Unused entries are zero, so that its bytes can be compared. */
typedef struct {
    VariableKind kind;
    int n_atoms;
    int atoms[2 * VARIABLE_MOST_DISTANCES];  /* distances have theirs in pairs */
    double weights[VARIABLE_MOST_DISTANCES]; /* of the distances */
} CollectiveVariable;

static inline CollectiveVariable variable_distance(int a, int b) {
    return (CollectiveVariable){VARIABLE_DISTANCES, 2, {a, b}, {1}};
}

static inline bool variable_is_distance(const CollectiveVariable *variable) {
    return variable->n_atoms == 2 && variable->weights[0] == 1;
}

bool variable_has_distance(const CollectiveVariable *variable, int a, int b);
/* There must be room for one more. */
void variable_add_distance(CollectiveVariable *variable, int a, int b, double weight);

double variable_value(const CollectiveVariable *variable, const double *x);
/* The same, with its derivative by each entry of `atoms`. */
double variable_derivatives(const CollectiveVariable *variable, const double *x,
                            Vec d[2 * VARIABLE_MOST_DISTANCES]);
/* value - reference, and for a torsion the shorter way round. */
double variable_offset(const CollectiveVariable *variable, double value, double reference);
/* The sum of its squared derivatives over the masses, which are by atom; an atom of mass 0 is
 * frozen. It is the inverse of the variable's effective mass. */
double variable_mobility(const CollectiveVariable *variable, const double *x, const double *masses);

/* Adds the Hessian of an energy with these first and second derivatives along it. */
void variable_add_hessian(const CollectiveVariable *variable, const double *x, double slope,
                          double stiffness, const HessianView *hessian);
/* Appends the Primitives that stand for a stiffness along it. */
void variable_add_primitives(const CollectiveVariable *variable, const double *x, double stiffness,
                             GArray *primitives);

/* From its value to the angstroms or degrees that users see, and the symbol of those. */
double variable_scale(const CollectiveVariable *variable);
const char *variable_unit(const CollectiveVariable *variable);
