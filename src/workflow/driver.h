/* Runs the search for a minimum or a saddle to its end, with its progress table, trajectory and
 * checkpoint, and says how it went. */
#pragma once

#include "ts/search.h"
#include "workflow/task.h"

typedef struct {
    const Task *task;
    const MinimumSettings *settings;
    Minimum *state;
    /* For a saddle, both of these, and the two above are their `walk`. */
    const SaddleSettings *saddle_settings;
    Saddle *saddle;
    GArray *restraints; /* of Restraint; may be NULL */
    Frames *frames;     /* gets one for each cycle; may be NULL */
    int print_every;    /* 0: print nothing */
    bool was_finished;  /* set if a checkpoint held the result, so that nothing was evaluated */
} Walk;

/* Running out of cycles is no failure. On one, last_good_geometry is written. */
bool walk_run(Walk *walk, Error *error);

/* Without the restraints'. */
double walk_energy(const Walk *walk);
/* "converged", "not_converged" or "stalled". */
const char *walk_status(const Walk *walk);

/* Does level_review for the end of the walk. `strayed` says that other geometries came after it. */
bool walk_review(const Walk *walk, bool strayed, Error *error);

/* Adds the results to the summary, and writes final_geometry and the trajectories. */
bool walk_report(const Walk *walk, Error *error);

/* Minimises x in place without a word, and says whether that converged. */
bool walk_relax(const Task *task, const MinimumSettings *settings, double *x, double *energy,
                bool *converged, Error *error);
