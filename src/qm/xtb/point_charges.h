/* The potential of point charges at the shells, by the damped Coulomb law of the method. */
#pragma once

#include "qm/xtb/basis.h"

typedef struct ChargeField ChargeField;

ChargeField *charge_field_new(const Basis *basis, PointCharges charges);
void charge_field_free(ChargeField *field);

/* `x` holds the atoms and then the charges. The threads serve the two calls below. */
void charge_field_place(ChargeField *field, const double *x, int n_threads);
/* By shell. */
void charge_field_potentials(const ChargeField *field, double *potentials);
/* Adds that of the shell charges' energy in those potentials, for the atoms and the charges. */
void charge_field_add_gradient(const ChargeField *field, const double *shell_charges,
                               double *gradient);
