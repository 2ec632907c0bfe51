#include "mm/kernel.h"

#include "base/text.h"

#include <string.h>

#define VARIABLE "RETORT_MM_KERNEL"

static const KernelChoice *supported(void) {
    static const KernelChoice choices[] = {
#ifdef __x86_64__
        {"avx512", kernel_avx512},
        {"avx2", kernel_avx2},
#endif
        {"portable", kernel_portable},
        {NULL, NULL},
    };
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return choices + 2;
    if (!__builtin_cpu_supports("avx512f"))
        return choices + 1;
#endif
    return choices;
}

static const KernelChoice *chosen(Error *error) {
    const char *name = g_getenv(VARIABLE);
    if (!name || !*name)
        return supported();
    for (const KernelChoice *kernel = supported(); kernel->name; kernel++)
        if (strcmp(kernel->name, name) == 0)
            return kernel;
    g_autoptr(GString) hint = g_string_new("unset it, or choose one that this processor can run:");
    for (const KernelChoice *kernel = supported(); kernel->name; kernel++)
        g_string_append_printf(hint, " %s%s", kernel->name, kernel[1].name ? "," : "");
    error_set(error, ERROR_USAGE, hint->str, VARIABLE " is '%.40s', %s", name,
              words_contain("avx512 avx2", name)
                  ? "which needs instructions that this processor lacks"
                  : "which is not avx512, avx2 or portable");
    return NULL;
}

bool kernel_check_choice(Error *error) {
    return chosen(error) != NULL;
}

const KernelChoice *kernels_available(void) {
    Error error;
    const KernelChoice *kernels = chosen(&error);
    if (!kernels)
        g_error("%s", error.message);
    return kernels;
}
