/* The mode that a transition state search climbs, and the gradients that it spends to know it. */
#pragma once

#include "ts/eigenbasis.h"
#include "ts/search_state.h"

typedef struct {
    TsSearch *state;
    const TsSearchOptions *options;
    LocalModel *local;
    const Hessian *low_level;
    Eigenbasis *eigenbasis;
    double *direction; /* scratch, compact */
} TsCycle;

/* Builds the cycle's eigenbasis, and probes the modes that are in doubt. */
bool ts_find_modes(TsCycle *cycle, Error *error);
/* Its index in that eigenbasis. */
size_t ts_followed_mode(TsCycle *cycle);
/* Leaves the direction to climb in `axis`. */
bool ts_choose_axis(TsCycle *cycle, size_t followed, double *axis, Error *error);
