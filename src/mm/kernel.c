#include "mm/kernel.h"

Kernel kernel_for(InstructionSet set) {
    static const Kernel kernels[N_INSTRUCTION_SETS] = BY_INSTRUCTION_SET(kernel);
    return kernels[set];
}
