/* The kernel that gives one kind of operators' elements between two orbitals. */
#pragma once

#include "qm/xtb/basis.h"

/* Of each orbital: its coefficients, and its row of the operators' halves (perturbations.h). */
typedef struct {
    const double *coefficients[2], *halves[2];
    double factor;
} Transition;

/* Writes one value for each shell or for each atom, and returns where they end. It may write a
 * vector's worth beyond that. */
typedef double *(*TransitionKernel)(const Basis *basis, const Transition *transition, bool by_shell,
                                    double *elements);

extern const TransitionKernel transition_kernel_avx512, transition_kernel_avx2,
    transition_kernel_portable;
