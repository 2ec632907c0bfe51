#include "path/chain.h"

#include "path/climbing_image.h"
#include "path/growing_string.h"
#include "path/reparametrisation.h"

#include <math.h>

/* In spacings: how far a node may move in one visit. */
#define MAX_DISPLACEMENT 0.8

/* A free end has no constraint. */
static NodeConstraint constraint_on(const PathCycle *cycle, int index) {
    const Path *path = cycle->path;
    if (index == 0 || index == path->n_nodes - 1)
        return (NodeConstraint){0};
    NodeConstraint constraint =
        cycle->options->method == PATH_MAXFLUX
            ? maxflux_constraint(path, index, cycle->tools.metric, cycle->options->beta)
            : growing_string_constraint(path, index);
    constraint.max_displacement = MAX_DISPLACEMENT * sqrt(node_distance(cycle, index - 1, index) *
                                                          node_distance(cycle, index, index + 1));
    return constraint;
}

static bool visit(PathCycle *cycle, int index, Error *error) {
    Path *path = cycle->path;
    Node *node = &path->nodes[index];
    if (node->fixed || node->settled)
        return true;
    int n_before = node->state->n_cycles;
    if (!path_relax_node(cycle, node, constraint_on(cycle, index), 0, error))
        return false;
    if (node->state->n_cycles > n_before) {
#pragma omp critical(path_neighbours)
        for (int i = MAX(index - 1, 0); i <= MIN(index + 1, path->n_nodes - 1); i++)
            path->nodes[i].settled &= i == index;
    }
    return true;
}

static bool sweep_side(PathCycle *cycle, int side, void *top, Error *error) {
    int step = side ? 1 : -1;
    for (int i = *(int *)top + step; i >= 0 && i < cycle->path->n_nodes; i += step)
        if (!visit(cycle, i, error))
            return false;
    return true;
}

/* Outwards from the top, for each node's constraint depends on its higher neighbour. */
static bool sweep(PathCycle *cycle, Error *error) {
    int top = path_top(cycle->path);
    return visit(cycle, top, error) && path_in_halves(cycle, sweep_side, &top, error);
}

static bool refine(PathCycle *cycle, Error *error) {
    return (!path_may_reparametrise(cycle) || path_reparametrise(cycle, error)) &&
           sweep(cycle, error) && path_climb_if_due(cycle, error);
}

static bool evaluate_ends(PathCycle *cycle, Error *error) {
    for (int end = 0; end < 2; end++) {
        Node *node = &cycle->path->nodes[end * (cycle->path->n_nodes - 1)];
        node->fixed = !cycle->options->free_ends[end];
        if (!node_evaluate(node->state, &cycle->tools, error))
            return false;
    }
    return true;
}

bool path_cycle(Path *path, Potential *potential, Potential *twin, const PathOptions *options,
                Error *error) {
    g_autoptr(LocalModel) local =
        local_model_new(potential, options->node.microiterations, options->node.coordinates);
    g_autoptr(Metric) metric = metric_new(potential);
    g_autoptr(LocalModel) beside =
        twin ? local_model_new(twin, local->split, local->coordinates) : NULL;
    NodeTools second = {beside, metric, &options->node};
    PathCycle cycle = {path, options, {local, metric, &options->node}, twin ? &second : NULL};

    if (path->n_cycles++ == 0 && !evaluate_ends(&cycle, error))
        return false;
    bool growing = growing_string_is_growing(path);
    if (!(growing ? growing_string_grow(&cycle, error) : refine(&cycle, error)))
        return false;
    /* A path of greatest flux passes beside the transition state, so the climb ends it. */
    bool finished =
        is_settled(path) || (options->method == PATH_MAXFLUX && path->climb == CLIMB_DONE);
    bool gapped = !growing && finished && path_has_gap(&cycle);
    if (growing ? growing_string_is_short(&cycle) : finished && !gapped)
        path->status = MINIMUM_CONVERGED;
    else if (gapped && !path_may_reparametrise(&cycle))
        path->status = MINIMUM_STALLED;
    else if (path->n_cycles >= options->node.max_cycles)
        path->status = MINIMUM_OUT_OF_CYCLES;
    return true;
}
