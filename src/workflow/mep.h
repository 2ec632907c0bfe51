/* One minimum-energy path between two prepared ends. */
#pragma once

#include "path/chain.h"
#include "workflow/endpoints.h"

enum { MEP_MAX_NODES = 200 };

typedef struct {
    PathOptions path;
    Preset limits; /* of MaxFlux; `path` may point here */
    EndpointOptions ends;
    bool refined_later; /* by tsopt and irc, so that its own barrier matters little */
    bool dump;
    int print_every;
} MepOptions;

/* From the rows that the path commands share. It must then stay where it is. */
bool mep_settings_read(MepOptions *mep, const Settings *settings, Error *error);

typedef struct {
    Frames *frames;
    bool converged;
    bool climbed; /* the top image is a stationary point */
    int n_cycles;
} Mep;

void mep_clear(Mep *mep);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Mep, mep_clear)

/* Warns of the limit that was typed for the other method. */
void mep_warn_of_idle_limit(const Settings *settings, Log *log);

/* Running out of cycles is no failure. On one, partial_path is written. */
bool mep_find(const Task *task, const double *from, const double *to, const MepOptions *settings,
              Mep *mep, Error *error);

/* Was its top image to climb, and found no transition state? Its barrier may then be too low. */
bool mep_failed_to_climb(const Mep *mep, const MepOptions *settings);

/* Warns of what makes the path's barrier doubtful, and looks at the wavefunction of its top. */
bool mep_review(const Task *task, const Mep *mep, const MepOptions *settings, const char *name,
                Error *error);

/* The direction of the path at a frame, on the core. The caller frees it. */
double *mep_tangent(const Potential *potential, const Frames *frames, int index);
