#pragma once

#include "math/vec3.h"
#include "qm/xtb/point_charges.h"

struct ChargeField {
    const Basis *basis;
    int size, stride; /* the second is a whole number of vectors */
    int n_threads;
    double *x_atoms;           /* [n_atoms][3] */
    double *x, *gradient;      /* [3][stride] */
    double *values, *hardness; /* [stride] */
    double *chunk_gradients;   /* [n_chunks][n_atoms][3] */
};

typedef struct {
    double (*potential)(const ChargeField *field, Vec at, double hardness);
    /* Adds to the gradient of the charges from `first` to `end`, and returns that on the shell. */
    Vec (*gradient)(const ChargeField *field, Vec at, double hardness, double charge, int first,
                    int end);
} ChargeKernels;

extern const ChargeKernels charge_kernels_avx512, charge_kernels_avx2, charge_kernels_portable;
