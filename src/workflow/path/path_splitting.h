/* Splits a path through several structures into elementary steps, by its bond changes. */
#pragma once

#include "workflow/path/mep.h"

typedef struct {
    MepOptions mep;
    int max_depth;    /* 0: one path for each pair of structures */
    bool from_minima; /* relax from the profile's nearest minima, not from beside its top */

    int n_bridge_nodes, n_kink_nodes, max_kinks;
    double stitch, bridge; /* bohr, RMS: a smaller gap is one geometry; a larger needs a bridge */
} SplitOptions;

typedef struct {
    Mep mep;
    bool is_bridge;
    GArray *bond_changes; /* of BondChange, from its first frame to its last */
} Segment;

static inline bool segment_reacts(const Segment *segment) {
    return segment->bond_changes->len > 0;
}

typedef struct {
    GArray *segments; /* of Segment */
    Frames *whole;    /* all of them, stitched together */
    bool converged;   /* with their ends and climbing images */
} SegmentsResult;

void segments_result_clear(SegmentsResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SegmentsResult, segments_result_clear)

/* Prepares `ends` in place, finds the segments from the first to the last, and writes them. */
bool stage_path_search(const Task *task, GPtrArray *ends, const SplitOptions *options,
                       SegmentsResult *result, Error *error);

/* The same for ends that have been prepared. It only ever clears `converged`. */
bool segments_find(const Task *task, const GPtrArray *ends, const SplitOptions *options,
                   SegmentsResult *result, Error *error);

/* To build a result from paths that are known. The first takes the path's frames. */
void segments_add(const Task *task, SegmentsResult *result, Mep *mep, bool is_bridge);
void segments_stitch(const Task *task, const SplitOptions *options, SegmentsResult *result);

/* The energies (hartree) of the reactant, and then of the top and the end of each step that reacts,
 * as a GArray of double. A change of shape belongs to the state before the next reaction, so they
 * start and end where the whole path does. */
GArray *segments_profile(const SegmentsResult *result);
/* Appends a step's start, top and end to such a list. Where the last step ended is taken for where
 * this one starts. */
void profile_add_step(GArray *energies, const double step[3]);
