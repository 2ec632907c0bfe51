/* One minimum-energy path between two prepared ends. */
#pragma once

#include "path/chain.h"
#include "workflow/path/endpoints.h"

enum { MEP_MAX_NODES = 200 };

typedef struct {
    PathOptions path;
    Preset limits; /* of MaxFlux; `path` may point here */
    EndpointOptions ends;
    bool refined_later; /* by tsopt and irc, so that its own barrier matters little */
    bool dump;
    int print_every;
} MepOptions;

typedef struct {
    Frames *frames;
    bool converged;
    bool climbed; /* the top node is a stationary point */
    int n_cycles;
} Mep;

void mep_clear(Mep *mep);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Mep, mep_clear)

/* Running out of cycles is no failure. On one, partial_path is written. */
bool mep_find(const Task *task, const double *from, const double *to, const MepOptions *options,
              Mep *mep, Error *error);

/* Was its top node to climb, and found no transition state? Its barrier may then be too low. */
bool mep_failed_to_climb(const Mep *mep, const MepOptions *options);

/* Warns of what makes the path's barrier doubtful, and looks at the wavefunction of its top. */
bool mep_review(const Task *task, const Mep *mep, const MepOptions *options, const char *name,
                Error *error);

/* The direction of the path at a frame, on the core. The caller frees it. */
double *mep_tangent(const Potential *potential, const Frames *frames, int index);

typedef struct {
    Mep mep;
    bool converged;       /* with its ends and its climbing image */
    GArray *bond_changes; /* of BondChange, from the first frame to the last */
} PathResult;

void path_result_clear(PathResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PathResult, path_result_clear)

/* Prepares the two `ends` in place, finds the path, and writes it and its highest image. */
bool stage_path(const Task *task, GPtrArray *ends, const MepOptions *options, PathResult *result,
                Error *error);
