/* The climbing image. */
#include "path/cycle.h"

#include "ts/search.h"

#include <math.h>

/* A climbing image that goes farther than this many spacings has left the path. */
#define CLIMB_RANGE 3.0
#define SAME_SADDLE 0.05 /* bohr */

enum { MOST_CLIMBING_CYCLES = 60, SWEEPS_PER_CLIMB = 6 };

static TsSearch *start_climb(const PathCycle *cycle, int top) {
    const Minimum *state = walk_of(cycle, top);
    g_autofree double *tangent = metric_tangent(cycle->tools.metric, walk_of(cycle, top - 1)->x,
                                                state->x, walk_of(cycle, top + 1)->x);
    return ts_search_new(state->n_atoms, state->x, tangent);
}

static int nearest_free_image(const PathCycle *cycle, const double *x, int nearest) {
    const Metric *metric = cycle->tools.metric;
    for (int i = 1; i < cycle->path->n_nodes - 1; i++)
        if (!cycle->path->nodes[i].fixed &&
            metric_distance(metric, x, walk_of(cycle, i)->x, NULL) <
                metric_distance(metric, x, walk_of(cycle, nearest)->x, NULL))
            nearest = i;
    return nearest;
}

static bool is_known(const PathCycle *cycle, const Minimum *saddle) {
    for (int i = 1; i < cycle->path->n_nodes - 1; i++)
        if (cycle->path->nodes[i].fixed &&
            metric_distance(cycle->tools.metric, saddle->x, walk_of(cycle, i)->x, NULL) <
                SAME_SADDLE)
            return true;
    return false;
}

/* The top image goes up the path and down across it (Henkelman, Uberuaga and Jonsson 2000). That
 * is a transition state search on the image surface that starts along the tangent. */
static bool climb_once(PathCycle *cycle, int top, bool keep_to_tangent, Error *error) {
    Path *path = cycle->path;
    const NodeTools *tools = &cycle->tools;
    TsSearchOptions settings = {*tools->settings, TS_RS_I_RFO, keep_to_tangent, G_MAXINT, false};
    settings.base.update = UPDATE_FIT;
    settings.base.memory = TS_MEMORY;
    settings.base.microiterations = true;
    Preset limits = preset_stricter(tools->settings->preset, preset_by_name("gau_loose"));
    settings.base.preset = &limits;
    settings.base.max_cycles = MOST_CLIMBING_CYCLES;
    settings.base.trust_start = fmin(0.1, settings.base.trust_start);
    g_autoptr(TsSearch) saddle = start_climb(cycle, top);
    double max_displacement =
        CLIMB_RANGE * (gap(cycle, top - 1, top) + gap(cycle, top, top + 1)) / 2;
    bool near = true;
    while (near && saddle->base->status == MINIMUM_RUNNING) {
        if (!ts_search_cycle(saddle, tools->local->potential, &settings, error))
            return false;
        near = metric_distance(tools->metric, saddle->base->x, walk_of(cycle, top)->x, NULL) <
               max_displacement;
    }
    bool arrived = near && saddle->base->status == MINIMUM_CONVERGED && saddle->curvature < 0;
    path->climb = arrived ? CLIMB_DONE : CLIMB_FAILED;
    if (arrived && is_known(cycle, saddle->base)) {
        path->nodes[top].fixed = true; /* it is only a shoulder of that transition state */
    } else if (arrived) {
        int place = nearest_free_image(cycle, saddle->base->x, top);
        minimum_free(path->nodes[place].state);
        path->nodes[place] = (Node){g_steal_pointer(&saddle->base), true, true};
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

/* If the image is a peak, how high the transition state beside it could be, by the energies of its
 * neighbours and by its slope towards them. Else minus infinity. */
static double ceiling_of(const PathCycle *cycle, int index) {
    const Minimum *state = walk_of(cycle, index);
    double headroom = 0;
    for (int side = -1; side <= 1; side += 2) {
        const Minimum *beside = walk_of(cycle, index + side);
        if (beside->energy > state->energy)
            return -INFINITY;
        headroom = fmax(headroom, state->energy - beside->energy);
        headroom =
            fmax(headroom, metric_rise(cycle->tools.metric, state->x, state->gradient, beside->x));
    }
    return state->energy + headroom;
}

/* The highest peak that is yet to climb and whose transition state could be the path's highest, or
 * -1. */
static int next_summit(const PathCycle *cycle) {
    const Path *path = cycle->path;
    double top = walk_of(cycle, path_top(path))->energy;
    int summit = -1;
    for (int i = 1; i < path->n_nodes - 1; i++)
        if (!path->nodes[i].fixed && ceiling_of(cycle, i) >= top &&
            (summit < 0 || walk_of(cycle, i)->energy > walk_of(cycle, summit)->energy))
            summit = i;
    return summit;
}

/* The top image may try early. The last attempts wait for the path to settle. */
bool path_climb_if_due(PathCycle *cycle, Error *error) {
    Path *path = cycle->path;
    const PathOptions *settings = cycle->settings;
    int summit = settings->climb ? next_summit(cycle) : -1;
    if (summit < 0)
        return true;
    bool calm = path->climb == CLIMB_NOT_YET &&
                walk_of(cycle, summit)->measures.rms_force < settings->climb_rms;
    if (!is_settled(path))
        return settings->method != PATH_GROWING_STRING || summit != path_top(path) ||
               !(calm || sweeps_done(path) % SWEEPS_PER_CLIMB == 1) || climb(cycle, summit, error);
    for (int tries = 0; summit >= 0 && tries < path->n_nodes;
         tries++, summit = next_summit(cycle)) {
        if (!climb(cycle, summit, error))
            return false;
        if (path->climb != CLIMB_DONE || settings->method == PATH_GROWING_STRING)
            break;
    }
    return true;
}
