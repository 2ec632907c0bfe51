#include "path/climbing_image.h"

#include "ts/search.h"

#include <math.h>

/* A climbing image that goes farther than this many spacings has left the path. */
#define CLIMB_RANGE 3.0
#define SAME_TRANSITION_STATE 0.05 /* bohr */

enum { MOST_CLIMBING_CYCLES = 60, SWEEPS_PER_CLIMB = 6 };

static TsSearch *start_climb(const PathCycle *cycle, int top) {
    const Minimum *state = node_state(cycle, top);
    g_autofree double *tangent = metric_tangent(cycle->tools.metric, node_state(cycle, top - 1)->x,
                                                state->x, node_state(cycle, top + 1)->x);
    return ts_search_new(state->n_atoms, state->x, tangent);
}

static int nearest_free_node(const PathCycle *cycle, const double *x, int nearest) {
    const Metric *metric = cycle->tools.metric;
    for (int i = 1; i < cycle->path->n_nodes - 1; i++)
        if (!cycle->path->nodes[i].fixed &&
            metric_distance(metric, x, node_state(cycle, i)->x, NULL) <
                metric_distance(metric, x, node_state(cycle, nearest)->x, NULL))
            nearest = i;
    return nearest;
}

static bool is_known(const PathCycle *cycle, const Minimum *ts) {
    for (int i = 1; i < cycle->path->n_nodes - 1; i++)
        if (cycle->path->nodes[i].fixed &&
            metric_distance(cycle->tools.metric, ts->x, node_state(cycle, i)->x, NULL) <
                SAME_TRANSITION_STATE)
            return true;
    return false;
}

/* The top node goes up the path and down across it (Henkelman, Uberuaga and Jonsson 2000). That
 * is a transition state search on the image surface that starts along the tangent. */
static bool climb_once(PathCycle *cycle, int top, bool keep_to_tangent, Error *error) {
    Path *path = cycle->path;
    const NodeTools *tools = &cycle->tools;
    TsSearchOptions options = {*tools->options, TS_RS_I_RFO, keep_to_tangent, G_MAXINT, false};
    options.base.update = UPDATE_FIT;
    options.base.memory = TS_MEMORY;
    options.base.microiterations = true;
    Preset limits = preset_stricter(tools->options->preset, preset_by_name("gau_loose"));
    options.base.preset = &limits;
    options.base.max_cycles = MOST_CLIMBING_CYCLES;
    options.base.trust_start = fmin(0.1, options.base.trust_start);
    g_autoptr(TsSearch) ts = start_climb(cycle, top);
    double max_displacement =
        CLIMB_RANGE * (node_distance(cycle, top - 1, top) + node_distance(cycle, top, top + 1)) / 2;
    bool near = true;
    while (near && ts->base->status == MINIMUM_RUNNING) {
        if (!ts_search_cycle(ts, tools->local->potential, &options, error))
            return false;
        near = metric_distance(tools->metric, ts->base->x, node_state(cycle, top)->x, NULL) <
               max_displacement;
    }
    bool arrived = near && ts->base->status == MINIMUM_CONVERGED && ts->curvature < 0;
    path->climb = arrived ? CLIMB_DONE : CLIMB_FAILED;
    if (arrived && is_known(cycle, ts->base)) {
        path->nodes[top].fixed = true; /* it is only a shoulder of that transition state */
    } else if (arrived) {
        int place = nearest_free_node(cycle, ts->base->x, top);
        minimum_free(path->nodes[place].state);
        path->nodes[place] = (Node){g_steal_pointer(&ts->base), true, true};
        unsettle_around(path, place);
    }
    return true;
}

/* On the flank of a narrow peak the path curves upwards, and the lowest mode leads elsewhere. */
static bool climb(PathCycle *cycle, int top, Error *error) {
    return climb_once(cycle, top, false, error) &&
           (cycle->path->climb == CLIMB_DONE || !is_settled(cycle->path) ||
            climb_once(cycle, top, true, error));
}

/* If the node is a peak, how high the transition state beside it could be, by the energies of its
 * neighbours and by its slope towards them. Otherwise minus infinity. */
static double ceiling_of(const PathCycle *cycle, int index) {
    const Minimum *state = node_state(cycle, index);
    double headroom = 0;
    for (int side = -1; side <= 1; side += 2) {
        const Minimum *beside = node_state(cycle, index + side);
        if (beside->energy > state->energy)
            return -INFINITY;
        headroom = fmax(headroom, state->energy - beside->energy);
        headroom = fmax(headroom, metric_linear_energy_change(cycle->tools.metric, state->x,
                                                              state->gradient, beside->x));
    }
    return state->energy + headroom;
}

/* Of the peaks that have not climbed, the highest whose transition state could be above every node,
 * or -1. */
static int next_peak(const PathCycle *cycle) {
    const Path *path = cycle->path;
    double top = node_state(cycle, path_top(path))->energy;
    int peak = -1;
    for (int i = 1; i < path->n_nodes - 1; i++)
        if (!path->nodes[i].fixed && ceiling_of(cycle, i) >= top &&
            (peak < 0 || node_state(cycle, i)->energy > node_state(cycle, peak)->energy))
            peak = i;
    return peak;
}

/* The top node may try early. The last attempts wait for the path to settle. */
bool path_climb_if_due(PathCycle *cycle, Error *error) {
    Path *path = cycle->path;
    const PathOptions *options = cycle->options;
    int peak = options->climb ? next_peak(cycle) : -1;
    if (peak < 0)
        return true;
    bool force_is_small = path->climb == CLIMB_NOT_YET &&
                          node_state(cycle, peak)->measures.rms_force < options->climb_rms;
    if (!is_settled(path))
        return options->method != PATH_GROWING_STRING || peak != path_top(path) ||
               !(force_is_small || sweeps_done(path) % SWEEPS_PER_CLIMB == 1) ||
               climb(cycle, peak, error);
    for (int tries = 0; peak >= 0 && tries < path->n_nodes; tries++, peak = next_peak(cycle)) {
        if (!climb(cycle, peak, error))
            return false;
        if (path->climb != CLIMB_DONE || options->method == PATH_GROWING_STRING)
            break;
    }
    return true;
}
