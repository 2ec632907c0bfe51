#include "qmmm/collective_variable.h"

#include "chem/primitive.h"
#include "chem/units.h"

bool variable_has_distance(const CollectiveVariable *variable, int a, int b) {
    const int *atoms = variable->atoms;
    for (int i = 0; variable->kind == VARIABLE_DISTANCES && i < variable->n_atoms; i += 2)
        if (MIN(atoms[i], atoms[i + 1]) == MIN(a, b) && MAX(atoms[i], atoms[i + 1]) == MAX(a, b))
            return true;
    return false;
}

void variable_add_distance(CollectiveVariable *variable, int a, int b, double weight) {
    variable->weights[variable->n_atoms / 2] = weight;
    variable->atoms[variable->n_atoms++] = a;
    variable->atoms[variable->n_atoms++] = b;
}

double variable_derivatives(const CollectiveVariable *variable, const double *x,
                            Vec d[2 * VARIABLE_MOST_DISTANCES]) {
    if (variable->kind == VARIABLE_ANGLE)
        return geometry_bend(x, variable->atoms, d);
    if (variable->kind == VARIABLE_TORSION) {
        Turn turn = geometry_torsion(x, variable->atoms, d);
        return atan2(turn.sin, turn.cos);
    }
    double value = 0;
    for (int i = 0; i + 1 < variable->n_atoms; i += 2) {
        double weight = variable->weights[i / 2];
        value += weight * geometry_stretch(x, variable->atoms + i, d + i);
        d[i] = vec_scale(weight, d[i]);
        d[i + 1] = vec_scale(weight, d[i + 1]);
    }
    return value;
}

double variable_value(const CollectiveVariable *variable, const double *x) {
    Vec d[2 * VARIABLE_MOST_DISTANCES];
    return variable_derivatives(variable, x, d);
}

double variable_offset(const CollectiveVariable *variable, double value, double reference) {
    return variable->kind == VARIABLE_TORSION ? remainder(value - reference, 2 * G_PI)
                                              : value - reference;
}

/* An atom may occur in several distances, and its derivatives then add before they are squared. */
double variable_mobility(const CollectiveVariable *variable, const double *x,
                         const double *masses) {
    Vec d[2 * VARIABLE_MOST_DISTANCES] = {0};
    const int *atoms = variable->atoms;
    double sum = 0;
    variable_derivatives(variable, x, d);
    for (int i = 0; i < variable->n_atoms; i++)
        for (int j = 0; masses[atoms[i]] > 0 && j < variable->n_atoms; j++)
            sum += atoms[i] == atoms[j] ? vec_dot(d[i], d[j]) / masses[atoms[i]] : 0;
    return sum;
}

void variable_add_hessian(const CollectiveVariable *variable, const double *x, double slope,
                          double stiffness, const HessianView *hessian) {
    if (variable->kind != VARIABLE_DISTANCES) {
        Curvature q = (variable->kind == VARIABLE_ANGLE ? curvature_bend
                                                        : curvature_torsion)(x, variable->atoms);
        curvature_add(hessian, &q, slope, stiffness);
        return;
    }
    const double *weights = variable->weights;
    for (int i = 0; i < variable->n_atoms / 2; i++) {
        Curvature q = curvature_stretch(x, variable->atoms + 2 * i);
        curvature_add(hessian, &q, weights[i] * slope, weights[i] * weights[i] * stiffness);
        for (int j = 0; j < i; j++) {
            Curvature p = curvature_stretch(x, variable->atoms + 2 * j);
            curvature_add_coupling(hessian, &p, &q, weights[i] * weights[j] * stiffness);
        }
    }
}

void variable_add_primitives(const CollectiveVariable *variable, const double *x, double stiffness,
                             GArray *primitives) {
    if (variable->kind == VARIABLE_ANGLE)
        primitives_add_bend(primitives, x, variable->atoms, stiffness);
    else if (variable->kind == VARIABLE_TORSION)
        primitives_add_torsion(primitives, x, variable->atoms, stiffness);
    for (int i = 0; variable->kind == VARIABLE_DISTANCES && i < variable->n_atoms / 2; i++)
        primitives_add_stretch(primitives, variable->atoms + 2 * i,
                               variable->weights[i] * variable->weights[i] * stiffness);
}

double variable_scale(const CollectiveVariable *variable) {
    return variable->kind == VARIABLE_DISTANCES ? ANGSTROM_PER_BOHR : 180 / G_PI;
}

const char *variable_unit(const CollectiveVariable *variable) {
    return variable->kind == VARIABLE_DISTANCES ? "Å" : "°";
}
