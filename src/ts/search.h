/* The search for a transition state, one cycle at a time.
 *
 * No full high-level Hessian is computed. A few probes find the lowest mode iteratively (Hermes et
 * al. 2019), and the steps update the rest of the model Hessian. With microiterations a step moves
 * the core, knowing how the environment responds (schur_complement.h), and the environment then
 * relaxes; without them it moves every atom. */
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

/* `mode` may be NULL. */
TsSearch *ts_search_new(int n_atoms, const double *x, const double *mode);
void ts_search_free(TsSearch *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TsSearch, ts_search_free)

/* As minimum_restart, and the search for the mode starts again from this one. */
void ts_search_restart(TsSearch *state, const double *x, const double *mode);

/* As minimum_cycle. MINIMUM_CONVERGED means a stationary point; only a Hessian tells its kind. */
bool ts_search_cycle(TsSearch *state, Potential *potential, const TsSearchOptions *options,
                     Error *error);

/* As minimum_archive. */
void ts_search_archive(Archive *archive, const Potential *potential, TsSearch *state);
