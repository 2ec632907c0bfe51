/* The IRC stage: from a transition state down both sides. */
#pragma once

#include "path/irc.h"
#include "workflow/task.h"

typedef struct {
    IrcOptions branch;  /* but for its `hessian` */
    bool directions[2]; /* forward, backward */
    int root;           /* the mode to follow, from the lowest */
    double zero_cutoff; /* 1/cm */
    HessianMethod hessian_method;
    bool full_hessian; /* ask for central differences, because a checkpoint holds those */
    const char *hessian_path, *dump_path; /* to read the Hessian from, and to keep it in; or NULL */
    const char *prefix;                   /* of the files' names */
} IrcStageOptions;

extern const char *const irc_direction_names[2];
/* Why a branch ended, by IrcStatus. */
extern const char *const irc_stop_reasons[IRC_OUT_OF_STEPS + 1];

typedef struct {
    bool followed, converged;
    IrcStatus status;
    int n_frames;
} IrcBranchResult;

typedef struct {
    IrcBranchResult branches[2]; /* forward, backward */
    Frames *path;                /* from the forward end over the start to the backward end */
    double ts_energy;            /* hartree */
    GArray *bond_changes;        /* of BondChange, from the first frame to the last */
} IrcResult;

void irc_result_clear(IrcResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(IrcResult, irc_result_clear)

bool stage_irc(const Task *task, const double *x, const IrcStageOptions *options, IrcResult *result,
               Error *error);
