/* Thermochemistry of harmonic vibrations, with the entropy of the low ones blended into that of a
 * free rotor (quasi-RRHO, Grimme 2012). A system with no fixed atom is an ideal gas, and also
 * translates and rotates. */
#pragma once

#include "vib/vibrations.h"

typedef struct {
    double temperature; /* K */
    double pressure;    /* atm */
    double zero_cutoff; /* 1/cm: lower modes, and imaginary ones, are left out */
    int multiplicity;
    int symmetry_number; /* 0: detect it */
} ThermoOptions;

/* Energies are corrections to the electronic one, in hartree; the rest is in hartree / K. */
typedef struct {
    double zero_point, energy, enthalpy, free_energy;
    double entropy, heat_capacity;
    int symmetry_number; /* 0 if the system does not rotate */
} Thermo;

Thermo thermo_of(const ThermoOptions *options, const Vibrations *vibrations, const int *numbers,
                 const double *x);
