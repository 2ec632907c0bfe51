/* The options and the state of a transition state search. */
#pragma once

#include "opt/minimum.h"
#include "ts/rfo.h"
#include "vib/hessian.h"

/* The gradients, probes included, that a search should remember. */
enum { TS_MEMORY = 100 };

typedef struct {
    MinimumOptions base; /* its `method` and `reject_uphill` are not used */
    TsMethod method;
    bool track_mode;     /* follow the mode most like the last, instead of the lowest */
    int probe_every;     /* cycles */
    bool orient_by_core; /* leave the low level out of the Hessian whose lowest mode is probed */
} TsSearchOptions;

/* All that the search knows between cycles. */
typedef struct {
    Minimum *base;
    double *mode;        /* [n_atoms][3]: the direction followed; zero if there is none yet */
    double curvature;    /* along it, as far as it is known */
    double gross_change; /* base->forecast, with every mode's part counted as positive */
    int probed_at;       /* the cycle */
    Hessian *low_level;  /* its Hessian, and where that was computed, [n_atoms][3] */
    double *low_level_x;
    Hessian *first_high_level; /* may be NULL; it answers the first cycle's probes, and many more */
} TsSearch;
