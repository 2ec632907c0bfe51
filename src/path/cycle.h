/* What the parts of a path's cycle share. */
#pragma once

#include "path/chain.h"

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
    return metric_distance(cycle->tools.metric, node_state(cycle, a)->x, node_state(cycle, b)->x,
                           NULL);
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

/* Takes peaks of the path to their transition states, if it is time to, and sets path->climb. */
bool path_climb_if_due(PathCycle *cycle, Error *error);
