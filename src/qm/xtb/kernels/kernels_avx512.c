#define NAMED(name) name##_avx512
#include "qm/xtb/kernels/kernels.h"
