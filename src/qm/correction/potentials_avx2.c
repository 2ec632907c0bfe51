#include "qm/correction/potentials_body.h"

const PotentialKernels potential_kernels_avx2 = {sum_potentials, spread_gradient};
