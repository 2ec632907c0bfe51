/* The options and the state of a search for a reaction path. */
#pragma once

#include "path/node.h"

typedef enum { PATH_GROWING_STRING, PATH_MAXFLUX } PathMethod;

typedef struct {
    PathMethod method;
    MinimumOptions node; /* its preset and max_cycles are the path's */
    int n_inner;         /* nodes between the ends */
    bool free_ends[2];
    bool crowd_the_top; /* space the nodes more closely where the energy is high */
    bool climb;
    double climb_rms; /* hartree / bohr: the top node climbs once its force is below this */
    double beta;      /* of MaxFlux, in 1 / hartree */
} PathOptions;

typedef enum { CLIMB_NOT_YET, CLIMB_DONE, CLIMB_FAILED } Climb;

/* All that the search knows between cycles. */
typedef struct {
    MinimumStatus status;
    int n_cycles;
    int n_nodes;
    Node *nodes;
    Climb climb;
} Path;

Path *path_new(int n_atoms, const double *first, const double *last, int n_inner);
void path_free(Path *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Path, path_free)

/* To restore a path, start from a new one between the same ends. */
void path_archive(Archive *archive, const Potential *potential, Path *path);

/* The index of the highest node that exists, ends included. */
int path_top(const Path *path);

static inline double node_energy(const Path *path, int index) {
    return path->nodes[index].state->energy;
}

static inline double path_distance(const Path *path, const Metric *metric, int a, int b) {
    return metric_distance(metric, path->nodes[a].state->x, path->nodes[b].state->x, NULL);
}
