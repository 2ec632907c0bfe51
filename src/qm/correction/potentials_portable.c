#include "qm/correction/potentials_body.h"

const PotentialKernels potential_kernels_portable = {sum_potentials, spread_gradient};
