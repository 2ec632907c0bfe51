#include "math/instruction_set.h"

#include <string.h>

#define VARIABLE "RETORT_KERNEL"

const char *const instruction_set_names[N_INSTRUCTION_SETS] = {"avx512", "avx2", "portable"};

static InstructionSet fastest(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return __builtin_cpu_supports("avx512f") ? SET_AVX512 : SET_AVX2;
#endif
    return SET_PORTABLE;
}

static bool choose(InstructionSet *set, Error *error) {
    const char *name = g_getenv(VARIABLE);
    *set = name && *name ? SET_AVX512 : fastest();
    while (name && *name && *set < N_INSTRUCTION_SETS &&
           strcmp(instruction_set_names[*set], name) != 0)
        ++*set;
    if (*set >= fastest() && *set < N_INSTRUCTION_SETS)
        return true;
    g_autoptr(GString) hint = g_string_new("unset it, or choose one that this processor can run:");
    for (InstructionSet other = fastest(); other < N_INSTRUCTION_SETS; other++)
        g_string_append_printf(hint, " %s%s", instruction_set_names[other],
                               other == SET_PORTABLE ? "" : ",");
    return fail(error, ERROR_USAGE, hint->str, VARIABLE " is '%.40s', %s", name,
                *set < N_INSTRUCTION_SETS ? "which needs instructions that this processor lacks"
                                          : "which is not avx512, avx2 or portable");
}

bool instruction_set_check(Error *error) {
    return choose(&(InstructionSet){0}, error);
}

InstructionSet instruction_set(void) {
    Error error;
    InstructionSet set = SET_PORTABLE;
    if (!choose(&set, &error))
        g_error("%s", error.message);
    return set;
}
