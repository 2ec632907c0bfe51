/* The growing string method: growth from both ends, and the tangent of the whole string. */
#include "path/growing_string.h"

#include "math/vector.h"

/* A new node is relaxed until its RMS force is below this (hartree / bohr). */
#define GROWTH_FORCE 3e-3
/* Nodes nearer than this (bohr) cannot tell a direction. */
#define LEAST_SPACING 0.003

bool growing_string_is_short(const PathCycle *cycle) {
    int last = cycle->path->n_nodes - 1;
    return metric_rms(cycle->tools.metric, node_state(cycle, 0)->x, node_state(cycle, last)->x) <
           LEAST_SPACING * last;
}

/* The last node grown from each end. False if they have met. */
static bool find_frontiers(const Path *path, int frontier[2]) {
    frontier[0] = 0;
    frontier[1] = path->n_nodes - 1;
    while (frontier[0] < frontier[1] && path->nodes[frontier[0] + 1].state)
        frontier[0]++;
    while (frontier[1] > frontier[0] && path->nodes[frontier[1] - 1].state)
        frontier[1]--;
    return frontier[0] < frontier[1];
}

bool growing_string_is_growing(const Path *path) {
    int frontier[2];
    return find_frontiers(path, frontier);
}

/* Adds a node to the lower side, so that the two meet near the top. It relaxes at a fixed
 * distance from the other side's last, so that they do meet. */
static bool add_node(PathCycle *cycle, const int frontier[2], bool relaxed, Error *error) {
    int side = node_state(cycle, frontier[1])->energy < node_state(cycle, frontier[0])->energy;
    const Minimum *parent = node_state(cycle, frontier[side]);
    const double *goal = node_state(cycle, frontier[!side])->x;
    double fraction = 1.0 / (frontier[1] - frontier[0]);
    Node *node = &cycle->path->nodes[frontier[side] + (side ? -1 : 1)];
    g_autofree double *guess = vector_new(3 * (size_t)parent->n_atoms);
    interpolate(cycle->tools.metric, parent->x, goal, fraction, guess);
    node->state = node_copy(parent);
    NodeConstraint constraint = {.neighbours = {goal, parent->x},
                                 .sphere = true,
                                 .max_displacement =
                                     fraction * node_distance(cycle, frontier[0], frontier[1])};
    bool ok = node_move(node->state, guess, &cycle->tools, error) &&
              (!relaxed || path_relax_node(cycle, node, constraint, GROWTH_FORCE, error));
    node->settled = false;
    return ok;
}

bool growing_string_grow(PathCycle *cycle, Error *error) {
    const PathOptions *options = cycle->options;
    bool gradually = options->method == PATH_GROWING_STRING && !growing_string_is_short(cycle) &&
                     cycle->path->n_cycles < options->node.max_cycles;
    int frontier[2];
    for (int n = 0; (!gradually || n < 2) && find_frontiers(cycle->path, frontier); n++)
        if (!add_node(cycle, frontier, gradually, error))
            return false;
    return true;
}

/* On a slope the node keeps its distance from the higher neighbour. At a peak or in a valley it
 * keeps to a plane between the two. */
NodeConstraint growing_string_constraint(const Path *path, int index) {
    const double *before = path->nodes[index - 1].state->x;
    const double *after = path->nodes[index + 1].state->x;
    bool rises_back = node_energy(path, index - 1) > node_energy(path, index);
    bool rises_on = node_energy(path, index + 1) > node_energy(path, index);
    if (rises_on && !rises_back)
        return (NodeConstraint){.neighbours = {after, before}, .sphere = true};
    return (NodeConstraint){.neighbours = {before, after}, .sphere = rises_back && !rises_on};
}
