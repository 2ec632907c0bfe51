/* Which vector instructions the kernels use. A kernel is written once, and compiled for each set by
 * the files that end in _avx512.c, _avx2.c and _portable.c. */
#pragma once

#include "base/error.h"

/* Fastest first. A processor that can run one can run those after it. */
typedef enum { SET_AVX512, SET_AVX2, SET_PORTABLE, N_INSTRUCTION_SETS } InstructionSet;
extern const char *const instruction_set_names[N_INSTRUCTION_SETS];

/* Refuses a RETORT_KERNEL that names no set, or one that this processor cannot run. */
bool instruction_set_check(Error *error);
/* That of RETORT_KERNEL, or else the fastest. This aborts where the check above fails. */
InstructionSet instruction_set(void);

/* The initialiser of an array by instruction set, from `name`_avx512 and its like. */
#ifdef __x86_64__
#define BY_INSTRUCTION_SET(name) {name##_avx512, name##_avx2, name##_portable}
#else
#define BY_INSTRUCTION_SET(name) {[SET_PORTABLE] = name##_portable}
#endif
