/* One try at a step's transition state: the search, the IRC, and the minima at its ends. They are
 * repeated while the environment settles. */
#pragma once

#include "workflow/pipeline/stage.h"

/* Each record is filled in only if the one before it succeeded. */
typedef struct Attempt {
    const ReactionStep *step;
    const Frames *path; /* the step's, or the guess alone */
    const char *folder; /* "" or "retry/" */
    bool along_tangent;
    TsoptOptions options;
    const struct Attempt *earlier; /* whose transition state is not followed again; may be NULL */

    StageRecord ts, irc, ends[2]; /* in the end, the reactant is the first */
    char *irc_directory;
    bool has_ends;
    bool backwards; /* the reactant lies at the IRC's backward end */
    bool joins;     /* its ends have the bonds of the path's */
    bool basin_tested;
    BasinOutcome basin;
} Attempt;

void attempt_clear(Attempt *attempt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

/* The three states, of one that has its ends. */
Frames *attempt_states(const Task *task, const Attempt *attempt);

/* A search that does not converge is no failure. */
bool attempt_run(Pipeline *pipeline, Attempt *attempt, Error *error);
