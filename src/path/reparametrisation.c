#include "path/reparametrisation.h"

#include "math/vector.h"

#define SLACK 0.5       /* spacings: how far a node may lie from its even place */
#define LONGEST_GAP 3.5 /* spacings */
#define KINK 0.6        /* the short cut past a node, over the way through it */

enum { REPARAMETRISED_SWEEPS = 15 };

/* How much the segment after a node counts for in the spacing. */
static double density(const Path *path, int index, const PathOptions *options) {
    if (!options->crowd_the_top)
        return 1;
    double lowest = INFINITY;
    for (int i = 0; i < path->n_nodes; i++)
        lowest = fmin(lowest, node_energy(path, i));
    double height = (node_energy(path, index) + node_energy(path, index + 1)) / 2 - lowest;
    double share = height / fmax(node_energy(path, path_top(path)) - lowest, 1e-9);
    return 1 + 2 * share * share;
}

/* Where the node belongs, for even spacing between the fixed ones: 3.25 is a quarter of the way
 * from node 3 to node 4. */
static double path_place(const Path *path, int index, const Metric *metric,
                         const PathOptions *options) {
    int first = index;
    int last = index;
    while (first > 0 && !path->nodes[first].fixed)
        first--;
    while (last < path->n_nodes - 1 && !path->nodes[last].fixed)
        last++;
    g_autofree double *lengths = g_new0(double, path->n_nodes);
    double whole = 0;
    for (int i = first; i < last; i++)
        whole += lengths[i] = path_distance(path, metric, i, i + 1) * density(path, i, options);
    double left = whole * (index - first) / MAX(last - first, 1);
    for (int i = first; i < last; left -= lengths[i++])
        if (left < lengths[i])
            return i + left / lengths[i];
    return last;
}

/* A new node at a place between two present ones, made from the nearer. */
static Minimum *node_at(PathCycle *cycle, double place, Error *error) {
    int near = (int)round(place);
    int far = place > near ? near + 1 : MAX(near - 1, 0);
    g_autoptr(Minimum) state = node_copy(node_state(cycle, near));
    g_autofree double *guess = vector_new(3 * (size_t)state->n_atoms);
    interpolate(cycle->tools.metric, state->x, node_state(cycle, far)->x, fabs(place - near),
                guess);
    return node_move(state, guess, &cycle->tools, error) ? g_steal_pointer(&state) : NULL;
}

/* Where nodes crowd into a valley, one may step aside to keep its distance. That detour would pass
 * for length of the path, so it is put back between its neighbours. */
static bool straighten(PathCycle *cycle, Error *error) {
    Path *path = cycle->path;
    g_autofree double *guess = vector_new(3 * (size_t)node_state(cycle, 0)->n_atoms);
    for (int i = 1; i < path->n_nodes - 1; i++) {
        if (path->nodes[i].fixed ||
            node_distance(cycle, i - 1, i + 1) >
                KINK * (node_distance(cycle, i - 1, i) + node_distance(cycle, i, i + 1)))
            continue;
        interpolate(cycle->tools.metric, node_state(cycle, i - 1)->x, node_state(cycle, i + 1)->x,
                    0.5, guess);
        if (!node_move(node_state(cycle, i), guess, &cycle->tools, error))
            return false;
        unsettle_around(path, i);
    }
    return true;
}

static bool replace_every_other(PathCycle *cycle, int half, void *context, Error *error) {
    const Path *path = cycle->path;
    Minimum **moved = context;
    for (int i = 1 + half; i < path->n_nodes - 1; i += 2) {
        double place = path_place(path, i, cycle->tools.metric, cycle->options);
        if (path->nodes[i].fixed || fabs(place - i) <= SLACK)
            continue;
        moved[i] = node_at(cycle, place, error);
        if (!moved[i])
            return false;
    }
    return true;
}

bool path_reparametrise(PathCycle *cycle, Error *error) {
    Path *path = cycle->path;
    if (!straighten(cycle, error))
        return false;
    g_autofree Minimum **moved = g_new0(Minimum *, path->n_nodes);
    bool ok = path_in_halves(cycle, replace_every_other, (void *)moved, error);
    for (int i = 0; i < path->n_nodes; i++)
        if (moved[i]) {
            minimum_free(path->nodes[i].state);
            path->nodes[i].state = moved[i];
            unsettle_around(path, i);
        }
    return ok;
}

bool path_has_gap(const PathCycle *cycle) {
    int n_gaps = cycle->path->n_nodes - 1;
    double whole = 0;
    double longest = 0;
    for (int i = 0; i < n_gaps; i++) {
        whole += node_distance(cycle, i, i + 1);
        longest = fmax(longest, node_distance(cycle, i, i + 1));
    }
    return longest > LONGEST_GAP * whole / n_gaps;
}

bool path_may_reparametrise(const PathCycle *cycle) {
    return sweeps_done(cycle->path) <= (path_has_gap(cycle) ? 3 : 1) * REPARAMETRISED_SWEEPS;
}
