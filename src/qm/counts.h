/* The count of the high level's work, shared by a potential and its clones. */
#pragma once

#include <stdatomic.h>

typedef struct {
    atomic_int n_gradients;
    atomic_int n_hessian_gradients; /* those of them that a stage spent on Hessians */
    atomic_int n_retried;           /* SCFs that needed a second way */
} QmCounts;
