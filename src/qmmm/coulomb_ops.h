/* The inner loop of coulomb.c: one core atom against the set of charges. */
#pragma once

#include "math/vec3.h"

typedef struct {
    int size;        /* a whole number of any kernel's vectors */
    const double *x; /* [3][size] */
    const double *charges, *plain_charges, *hardness;
    double *gradient; /* [3][size], added to */
} CoulombSites;

typedef struct {
    Vec x;
    double charge, plain_charge, hardness; /* each charge has its weight in the blend */
} CoulombAtom;

/* Returns the energy, and the atom's gradient in `own`. */
typedef double (*CoulombKernel)(CoulombSites sites, CoulombAtom atom, Vec *own);

double coulomb_row_avx512(CoulombSites sites, CoulombAtom atom, Vec *own);
double coulomb_row_avx2(CoulombSites sites, CoulombAtom atom, Vec *own);
double coulomb_row_portable(CoulombSites sites, CoulombAtom atom, Vec *own);

/* Keeps M1, which is on both sides and meets itself with no charge, from dividing by zero. */
#define TINY 1e-30
