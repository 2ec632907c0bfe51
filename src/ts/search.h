/* The search for a first-order saddle, one cycle at a time.
 *
 * No full high-level Hessian is computed. A few probes find the lowest mode iteratively (Hermes et
 * al. 2019), and the steps teach the model the rest. With microiterations a step moves the core,
 * knowing how the environment responds (response.h), and the environment then relaxes; without
 * them it moves every atom. */
#pragma once

#include "opt/minimum.h"
#include "ts/rfo.h"
#include "vib/hessian.h"

/* The gradients, probes included, that a search should remember. */
enum { SADDLE_MEMORY = 100 };

typedef struct {
    MinimumSettings walk; /* its `method` and `reject_uphill` are not used */
    SaddleMethod method;
    bool track_mode;     /* follow the mode most like the last, instead of the lowest */
    int probe_every;     /* cycles */
    bool orient_by_core; /* leave the cheap part out of the Hessian whose lowest mode is probed */
} SaddleSettings;

/* All that the search knows between cycles. */
typedef struct {
    Minimum *walk;
    double *mode;     /* [n_atoms][3]: the direction followed; zero if there is none yet */
    double curvature; /* along it, as far as it is known */
    double swing;     /* the rises and falls that make up walk->forecast, without their signs */
    int probed_at;    /* the cycle */
    Hessian *cheap;   /* and where it was computed, [n_atoms][3] */
    double *cheap_x;
} Saddle;

/* `mode` may be NULL. */
Saddle *saddle_new(int n_atoms, const double *x, const double *mode);
void saddle_free(Saddle *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Saddle, saddle_free)

/* As minimum_restart, and the search for the mode starts again from this one. */
void saddle_restart(Saddle *state, const double *x, const double *mode);

/* As minimum_cycle. MINIMUM_CONVERGED means a stationary point; only a Hessian tells its kind. */
bool saddle_cycle(Saddle *state, Potential *potential, const SaddleSettings *settings,
                  Error *error);

/* As minimum_archive. */
void saddle_archive(Archive *archive, const Potential *potential, Saddle *state);
