/* One geometry of a path, and how it relaxes while its neighbours constrain it. Each step is that
 * of a minimisation (microiteration.h), so the environment relaxes with it. */
#pragma once

#include "opt/minimum.h"
#include "path/interpolate.h"

typedef struct {
    Minimum *state; /* NULL until the string has grown this far */
    bool fixed;
    bool settled; /* within the limits, for as long as its neighbours stay */
} Node;

/* The node keeps its value of a coordinate u, made from its distances r to two neighbours: r[0] if
 * `sphere`, and else (r[0]^2 - r[1]^2) / 2 D, which is a plane across the line of length D between
 * them. Each may also pull with a constant force. With no neighbours the node is free. Distances
 * are the Metric's. */
typedef struct {
    const double *neighbours[2];
    bool sphere;
    double tension[2]; /* hartree / bohr */
    /* It also stays within `max_displacement` of `origin`: its neighbours say little about the path
     * beyond. */
    const double *origin;
    double max_displacement;
} NodeConstraint;

typedef struct {
    LocalModel *local;
    const Metric *metric;
    const MinimumOptions *options;
} NodeTools;

/* Spends a gradient at state->next, and moves there. */
bool node_evaluate(Minimum *state, const NodeTools *tools, Error *error);
/* The same at x, after relaxing the environment. */
bool node_move(Minimum *state, const double *x, const NodeTools *tools, Error *error);
/* Sets state->next and state->measures, whose forces are those across the path. */
void node_propose(Minimum *state, const NodeConstraint *constraint, const NodeTools *tools);
/* A node at the same place, with the same knowledge of the surface. */
Minimum *node_copy(const Minimum *state);
