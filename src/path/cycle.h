/* What the parts of a path's cycle share. */
#pragma once

#include "path/chain.h"

typedef struct {
    Path *path;
    const PathSettings *settings;
    ImageTools tools;
    const ImageTools *second; /* for another thread; may be NULL */
} Cycle;

static inline Minimum *walk_of(const Cycle *cycle, int index) {
    return cycle->path->images[index].walk;
}

static inline double gap(const Cycle *cycle, int a, int b) {
    return ruler_distance(cycle->tools.ruler, walk_of(cycle, a)->x, walk_of(cycle, b)->x, NULL);
}

static inline void unsettle_around(Path *path, int index) {
    for (int i = MAX(index - 1, 0); i <= MIN(index + 1, path->n_images - 1); i++)
        path->images[i].settled = false;
}

static inline bool is_settled(const Path *path) {
    for (int i = 0; i < path->n_images; i++)
        if (!path->images[i].fixed && !path->images[i].settled)
            return false;
    return true;
}

static inline int sweeps_done(const Path *path) {
    return path->n_cycles - path->n_images / 2;
}

/* Takes peaks of the path to their saddles, if it is time to, and sets path->climb. */
bool path_climb_if_due(Cycle *cycle, Error *error);
