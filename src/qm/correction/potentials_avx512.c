#include "qm/correction/potentials_body.h"

const PotentialKernels potential_kernels_avx512 = {sum_potentials, spread_gradient};
