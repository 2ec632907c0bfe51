#define NAMED(name) name##_avx2
#include "qm/xtb/kernels/kernels.h"
