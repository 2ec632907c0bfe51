/* Runs the search for a minimum or a transition state to its end, with its progress table,
 * trajectory and checkpoint, and says how it went. */
#pragma once

#include "ts/search.h"
#include "workflow/task.h"

typedef enum {
    SEARCH_NOT_CONVERGED,
    SEARCH_CONVERGED,
    SEARCH_STALLED,
    SEARCH_UNVERIFIED, /* a stationary point whose modes were not computed */
    N_SEARCH_STATUSES
} SearchStatus;
extern const char *const search_status_names[N_SEARCH_STATUSES];

/* As --coord-type has them, by Coordinates. */
extern const char *const coordinates_names[COORDINATES_TRIC + 1];

typedef struct {
    SearchStatus status;
    double *x;     /* the caller frees it */
    double energy; /* hartree, without any restraints' */
    int n_cycles, n_microiterations;
    Measures measures;
    bool on_plateau; /* why it has stalled, if it has */
} SearchResult;

typedef struct {
    const Task *task;
    const MinimumOptions *options;
    Minimum *state;
    /* For a transition state, both of these, and the two above are their `base`. */
    const TsSearchOptions *ts_options;
    TsSearch *ts;
    GArray *restraints; /* of Restraint; may be NULL */
    Frames *frames;     /* gets one for each cycle; may be NULL */
    int print_every;    /* 0: print nothing */
    bool was_finished;  /* set if a checkpoint held the result, so that nothing was evaluated */
} Driver;

/* Says what the search is about to do. */
void driver_announce(const Driver *driver, const char *method);
/* Running out of cycles is no failure. On one, last_good_geometry is written. */
bool driver_run(Driver *driver, Error *error);
/* Does task_review for the search's end. `strayed` says that other geometries came after it. */
bool driver_review(const Driver *driver, bool strayed, Error *error);
/* Fills in the result, and writes final_geometry and the trajectory. */
bool driver_finish(const Driver *driver, SearchResult *result, Error *error);

/* Minimises x in place without a word, and says whether that converged. */
bool driver_minimise(const Task *task, const MinimumOptions *options, double *x, double *energy,
                     bool *converged, Error *error);
