/* The free-energy stage: umbrella sampling, in rounds, until the barrier has the error asked for.
 * Each round is a work list of windows, and depends only on those before it; so the result is the
 * same for any number of threads, and however often the run is resumed. */
#pragma once

#include "workflow/pmf/analysis.h"

/* In atomic units. */
typedef struct {
    double kt, target_error;
    double window_time; /* the least that each window samples, after it has settled */
    double most_time;   /* of all windows together */
    guint64 seed;
    int n_replicas;     /* to begin with */
    const Frames *path; /* from the reactant to the product, to start the windows on; may be NULL */
    const double *top;  /* without a path: a geometry near the top, or NULL */
    ArrayTask share;
    bool only_places; /* stop once the windows have settled, and write nothing */
} PmfOptions;

typedef struct {
    const char *name;
    bool passed;
    char *detail;
    const char *hint;
} PmfCheck;

typedef struct {
    Umbrella umbrella;
    GPtrArray *replicas;  /* as replicas.h has them */
    GPtrArray *windows;   /* those of all replicas, the retired ones too; it does not own them */
    PmfAnalysis analysis; /* zeroed if the run stopped before there was anything to analyse */
    double *errors;       /* of the profile's points */
    double time;          /* of all windows */
    GArray *checks;       /* of PmfCheck, with a cause before its effects */
    char *remedy;         /* that a check's hint points to; may be NULL */
} PmfResult;

void pmf_result_clear(PmfResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmfResult, pmf_result_clear)

static inline bool pmf_has_barrier(const PmfResult *result) {
    return result->analysis.mbar && result->analysis.profile.top >= 0;
}

/* `x` is the reactant, and must outlive the result. It writes a snapshot of the reactant, the top
 * and the product. A task of a job array places all windows, samples its own, and writes only
 * checkpoints. */
bool stage_pmf(const Task *task, const double *x, const ReactionCoordinate *coordinate,
               const PmfOptions *options, PmfResult *result, Error *error);

/* verdict.c: fills in the checks. */
bool pmf_judge(const PmfOptions *options, PmfResult *result, Error *error);
void pmf_record(PmfResult *result, const char *name, bool passed, const char *hint,
                const char *format, ...) G_GNUC_PRINTF(5, 6);
/* The first that failed, or NULL. */
const PmfCheck *pmf_first_failure(const PmfResult *result);
/* The first replica's window that stands for the reactant (0), the top (1) or the product (2). */
const Window *pmf_window_of_state(const PmfResult *result, int state);
/* Is it between the reactant and the product, and has another reaction happened in it? */
bool pmf_window_went_astray(const Umbrella *umbrella, const Window *window);
