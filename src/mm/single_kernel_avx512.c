#include "mm/single_kernel_body.h"

double single_kernel_avx512(SingleBlock *block, SinglePartners partners) {
    return run_single_kernel(block, partners);
}
