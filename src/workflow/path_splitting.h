/* Splits a path through several structures into elementary steps, by its bond changes. */
#pragma once

#include "workflow/mep.h"

typedef struct {
    MepOptions mep;   /* see mep_settings_read */
    int max_depth;    /* 0: one path for each pair of structures */
    bool from_minima; /* relax from the profile's nearest minima, not from beside its top */

    int n_bridge_nodes, n_kink_nodes, max_kinks;
    double stitch, bridge; /* bohr, RMS: a smaller gap is one geometry; a larger needs a bridge */
} SplitOptions;

/* From the rows of `mlmm path-search`. */
bool split_settings_read(SplitOptions *split, const Settings *settings, Error *error);

typedef struct {
    Mep mep;
    bool is_bridge;
    bool reacts; /* bonds change from its first frame to its last */
} Segment;

/* An empty GArray of Segment, which clears them. */
GArray *segments_new(void);

/* Adds the segments from the first of the prepared ends to the last. */
bool segments_find(const Task *task, const GPtrArray *ends, const SplitOptions *settings,
                   GArray *segments, Error *error);

/* Writes their files and figures, and adds them to the summary. `converged` is cleared if one is
 * not. */
bool segments_report(const Task *task, const GArray *segments, const SplitOptions *settings,
                     bool *converged, Error *error);
