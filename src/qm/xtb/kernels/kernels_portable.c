#define NAMED(name) name##_portable
#include "qm/xtb/kernels/kernels.h"
