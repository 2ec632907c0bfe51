/* What the parts of a path's cycle share. */
#pragma once

#include "path/chain_state.h"

typedef struct {
    Path *path;
    const PathOptions *options;
    NodeTools tools;
    const NodeTools *second; /* for another thread; may be NULL */
} PathCycle;

static inline Minimum *node_state(const PathCycle *cycle, int index) {
    return cycle->path->nodes[index].state;
}

static inline double node_distance(const PathCycle *cycle, int a, int b) {
    return path_distance(cycle->path, cycle->tools.metric, a, b);
}

static inline void unsettle_around(Path *path, int index) {
    for (int i = MAX(index - 1, 0); i <= MIN(index + 1, path->n_nodes - 1); i++)
        path->nodes[i].settled = false;
}

static inline bool is_settled(const Path *path) {
    for (int i = 0; i < path->n_nodes; i++)
        if (!path->nodes[i].fixed && !path->nodes[i].settled)
            return false;
    return true;
}

static inline int sweeps_done(const Path *path) {
    return path->n_cycles - path->n_nodes / 2;
}

/* Relaxes a node for a few steps, or until it has settled or its RMS force is below `enough`. The
 * constraint's origin is where the node starts. */
bool path_relax_node(PathCycle *cycle, Node *node, NodeConstraint constraint, double enough,
                     Error *error);

/* Does both halves of some work, at once if there is a second potential. */
bool path_in_halves(PathCycle *cycle, bool (*work)(PathCycle *, int half, void *, Error *),
                    void *context, Error *error);
