/* One try at a step's transition state: the search, the IRC, and the minima at its ends. */
#pragma once

#include "workflow/pipeline/stage.h"

/* Each record is filled in only if the one before it succeeded. */
typedef struct {
    const ReactionStep *step;
    const Frames *path; /* the step's, or the guess alone */
    const char *folder; /* "" or "retry/" */
    bool along_tangent;
    TsoptOptions options;

    StageRecord ts, irc, ends[2]; /* in the end, the reactant is the first */
    char *irc_directory;
    bool has_ends;
    bool backwards; /* the reactant lies at the IRC's backward end */
    bool joins;     /* its ends have the bonds of the path's */
} Attempt;

void attempt_clear(Attempt *attempt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

/* A search that does not converge is no failure. */
bool attempt_run(Pipeline *pipeline, Attempt *attempt, Error *error);
