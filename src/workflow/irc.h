/* The IRC stage: from a transition state down both sides. */
#pragma once

#include "path/irc.h"
#include "workflow/task.h"

typedef struct {
    IrcOptions branch;  /* but for its `hessian` */
    bool directions[2]; /* forward, backward */
    int root;           /* the mode to follow, from the lowest */
    double zero_cutoff; /* 1/cm */
    bool analytic;
    bool full_hessian;        /* ask for central differences, because a checkpoint holds those */
    const char *hessian_path; /* may be NULL */
    const char *prefix;       /* of the files' names */
} IrcStageOptions;

/* From the rows of `mlmm irc`. */
bool irc_settings_read(IrcStageOptions *irc, const Settings *settings, const System *system,
                       Error *error);

/* Adds to `path` the frames from the forward end over the transition state x to the backward end.
 */
bool stage_irc(const Task *task, const double *x, const IrcStageOptions *settings, Frames *path,
               Error *error);
