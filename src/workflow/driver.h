/* Runs the search for a minimum or a transition state to its end, with its progress table,
 * trajectory and checkpoint, and says how it went. */
#pragma once

#include "ts/search.h"
#include "workflow/task.h"

typedef struct {
    const Task *task;
    const MinimumOptions *settings;
    Minimum *state;
    /* For a transition state, both of these, and the two above are their `walk`. */
    const TsSearchOptions *saddle_settings;
    TsSearch *saddle;
    GArray *restraints; /* of Restraint; may be NULL */
    Frames *frames;     /* gets one for each cycle; may be NULL */
    int print_every;    /* 0: print nothing */
    bool was_finished;  /* set if a checkpoint held the result, so that nothing was evaluated */
} Driver;

/* Running out of cycles is no failure. On one, last_good_geometry is written. */
bool driver_run(Driver *driver, Error *error);

/* Without the restraints'. */
double driver_energy(const Driver *driver);
/* "converged", "not_converged" or "stalled". */
const char *driver_status(const Driver *driver);

/* Does level_review for the end of the walk. `strayed` says that other geometries came after it. */
bool driver_review(const Driver *driver, bool strayed, Error *error);

/* Adds the results to the summary, and writes final_geometry and the trajectories. */
bool driver_report(const Driver *driver, Error *error);

/* Minimises x in place without a word, and says whether that converged. */
bool driver_minimise(const Task *task, const MinimumOptions *settings, double *x, double *energy,
                     bool *converged, Error *error);
