/* A reaction path between two geometries, one cycle at a time. A cycle visits the images from the
 * top down, and spends gradients only on those that have not settled. Lengths along the path are
 * those of the core (interpolate.h); the environment relaxes in each image. */
#pragma once

#include "path/node.h"

typedef enum {
    /* The growing string (Peters et al. 2004): images are added from both ends, and each has no
     * force across the line to its higher neighbour (Henkelman and Jonsson 2000). */
    PATH_GROWING_STRING,
    /* Direct MaxFlux (Koda and Saito 2024): a whole guess is bent until path_flux_barrier is
     * least. */
    PATH_MAXFLUX,
} PathMethod;

/* The inverse temperature of MaxFlux, 10 / eV, in 1 / hartree. */
#define MAXFLUX_BETA 272.11386

typedef struct {
    PathMethod method;
    MinimumOptions node; /* its preset and max_cycles are the path's */
    int n_inner;         /* images between the ends */
    bool free_ends[2];
    bool crowd_the_top; /* space the images more closely where the energy is high */
    bool climb;
    double climb_rms; /* hartree / bohr: the top image climbs once its force is below this */
    double beta;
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

/* Call while path->status is MINIMUM_RUNNING. After the last cycle every image exists. `twin` is a
 * clone of the potential for a second thread, or NULL. */
bool path_cycle(Path *path, Potential *potential, Potential *twin, const PathOptions *options,
                Error *error);

/* The index of the highest image that exists, ends included. */
int path_top(const Path *path);

/* ln(integral of exp(beta E) along the path) / beta, with E linear between images. */
double path_flux_barrier(const Path *path, const Metric *metric, double beta);
