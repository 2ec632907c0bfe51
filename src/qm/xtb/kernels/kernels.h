/* Every kernel, for the instruction set of the file that includes this, which defines NAMED. */
#pragma once

#include "qm/xtb/kernels/charge_field.h"
#include "qm/xtb/kernels/coordination.h"
#include "qm/xtb/kernels/fock.h"
#include "qm/xtb/kernels/overlap.h"
#include "qm/xtb/kernels/three_body.h"
#include "qm/xtb/kernels/transition.h"
#include "qm/xtb/kernels/two_body.h"

const IntegralKernels NAMED(integral_kernels) = {compute_row, fock_row, add_moments_row,
                                                 gradient_row};
const FunctionalKernels NAMED(functional_kernels) = {
    coordination, potentials, gradient, add_coordination_gradient, three_body_pairs, add_triples};
const ChargeKernels NAMED(charge_kernels) = {charge_potential, charge_gradient};
const TransitionKernel NAMED(transition_kernel) = transition_elements;
