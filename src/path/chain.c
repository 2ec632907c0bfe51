#include "path/chain.h"

#include "math/threads.h"
#include "math/vector.h"
#include "path/cycle.h"
#include "path/node_constraint.h"

/* A string grows on from an image once its RMS force is below this (hartree / bohr). */
#define GROWTH_FORCE 3e-3
/* Images nearer than this (bohr) cannot tell a direction, so such a path stays as it was guessed.
 */
#define LEAST_SPACING 0.003
/* In spacings: how far an image may move in one visit, and lie from its even place. */
#define MAX_DISPLACEMENT 0.8
#define SLACK 0.5
#define LONGEST_GAP 3.5 /* spacings */
#define KINK 0.6        /* the short cut past an image, over the way through it */

enum { STEPS_PER_VISIT = 3 };
/* After these the images keep their places, for at a cliff they would be put back for ever. */
enum { REPARAMETRISED_SWEEPS = 15 };

Path *path_new(int n_atoms, const double *first, const double *last, int n_inner) {
    Path *path = g_new(Path, 1);
    *path = (Path){.n_nodes = n_inner + 2, .nodes = g_new0(Node, n_inner + 2)};
    path->nodes[0].state = minimum_new(n_atoms, first);
    path->nodes[n_inner + 1].state = minimum_new(n_atoms, last);
    return path;
}

void path_free(Path *path) {
    if (!path)
        return;
    for (int i = 0; i < path->n_nodes; i++)
        minimum_free(path->nodes[i].state);
    g_free(path->nodes);
    g_free(path);
}

void path_archive(Archive *archive, const Potential *potential, Path *path) {
    path->status = (MinimumStatus)archive_int(archive, (int)path->status);
    path->n_cycles = archive_int(archive, path->n_cycles);
    path->climb = (Climb)archive_int(archive, (int)path->climb);
    const double *first = path->nodes[0].state->x;
    for (Node *node = path->nodes; node < path->nodes + path->n_nodes; node++) {
        node->fixed = archive_int(archive, node->fixed);
        node->settled = archive_int(archive, node->settled);
        if (!archive_int(archive, node->state != NULL))
            continue;
        if (!node->state)
            node->state = minimum_new(potential->n_atoms, first);
        minimum_archive(archive, potential, node->state);
    }
}

int path_top(const Path *path) {
    int top = 0;
    for (int i = 1; i < path->n_nodes; i++)
        if (path->nodes[i].state && path->nodes[i].state->energy > path->nodes[top].state->energy)
            top = i;
    return top;
}

static bool is_short(const PathCycle *cycle) {
    int last = cycle->path->n_nodes - 1;
    return metric_rms(cycle->tools.metric, node_state(cycle, 0)->x, node_state(cycle, last)->x) <
           LEAST_SPACING * last;
}

/* The last image grown from each end. False if they have met. */
static bool find_frontiers(const Path *path, int frontier[2]) {
    frontier[0] = 0;
    frontier[1] = path->n_nodes - 1;
    while (frontier[0] < frontier[1] && path->nodes[frontier[0] + 1].state)
        frontier[0]++;
    while (frontier[1] > frontier[0] && path->nodes[frontier[1] - 1].state)
        frontier[1]--;
    return frontier[0] < frontier[1];
}

/* Relaxes an image until it has settled, its RMS force is below `enough`, or it has taken `most`
 * steps. `hold` gets its post. */
static bool relax_node(PathCycle *cycle, Node *node, NodeConstraint constraint, double enough,
                       int most, Error *error) {
    Minimum *state = node->state;
    g_autofree double *origin = vector_copy(3 * (size_t)state->n_atoms, state->x);
    constraint.origin = origin;
    for (int step = 0; step < most; step++) {
        node_propose(state, &constraint, &cycle->tools);
        node->settled = preset_is_met(cycle->tools.options->preset, state->measures, 0);
        if (node->settled || state->measures.rms_force < enough)
            break;
        if (!node_evaluate(state, &cycle->tools, error))
            return false;
        if (constraint.neighbours[0] && metric_distance(cycle->tools.metric, state->x, origin,
                                                        NULL) > 0.9 * constraint.max_displacement)
            break;
    }
    return true;
}

/* Adds an image to the lower side, so that the two meet near the top. It relaxes at a fixed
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
    bool ok =
        node_move(node->state, guess, &cycle->tools, error) &&
        (!relaxed || relax_node(cycle, node, constraint, GROWTH_FORCE, STEPS_PER_VISIT, error));
    node->settled = false;
    return ok;
}

/* The string gains two images; any other path gets all that it lacks. */
static bool grow(PathCycle *cycle, Error *error) {
    const PathOptions *options = cycle->options;
    bool gradually = options->method == PATH_GROWING_STRING && !is_short(cycle) &&
                     cycle->path->n_cycles < options->node.max_cycles;
    int frontier[2];
    for (int n = 0; (!gradually || n < 2) && find_frontiers(cycle->path, frontier); n++)
        if (!add_node(cycle, frontier, gradually, error))
            return false;
    return true;
}

static bool visit(PathCycle *cycle, int index, Error *error) {
    Path *path = cycle->path;
    Node *node = &path->nodes[index];
    if (node->fixed || node->settled)
        return true;
    int n_before = node->state->n_cycles;
    NodeConstraint constraint = path_constraint(path, index, cycle->tools.metric, cycle->options);
    if (constraint.neighbours[0])
        constraint.max_displacement =
            MAX_DISPLACEMENT *
            sqrt(node_distance(cycle, index - 1, index) * node_distance(cycle, index, index + 1));
    if (!relax_node(cycle, node, constraint, 0, STEPS_PER_VISIT, error))
        return false;
    if (node->state->n_cycles > n_before) {
#pragma omp critical(path_neighbours)
        for (int i = MAX(index - 1, 0); i <= MIN(index + 1, path->n_nodes - 1); i++)
            path->nodes[i].settled &= i == index;
    }
    return true;
}

typedef struct {
    const PathCycle *cycle;
    bool (*work)(PathCycle *cycle, int half, void *context, Error *error);
    void *context;
} Halves;

static bool do_half(int half, void *context, Error *error) {
    const Halves *halves = context;
    PathCycle own = *halves->cycle;
    if (half && own.second)
        own.tools = *own.second;
    return halves->work(&own, half, halves->context, error);
}

/* Does both halves of some work, at once if there is a second potential. */
static bool in_halves(PathCycle *cycle, bool (*work)(PathCycle *, int half, void *, Error *),
                      void *context, Error *error) {
    return threads_side_by_side(2, cycle->second ? 2 : 1, do_half, &(Halves){cycle, work, context},
                                error);
}

static bool sweep_side(PathCycle *cycle, int side, void *top, Error *error) {
    int step = side ? 1 : -1;
    for (int i = *(int *)top + step; i >= 0 && i < cycle->path->n_nodes; i += step)
        if (!visit(cycle, i, error))
            return false;
    return true;
}

/* Outwards from the top, for each image hangs from its higher neighbour. */
static bool sweep(PathCycle *cycle, Error *error) {
    int top = path_top(cycle->path);
    return visit(cycle, top, error) && in_halves(cycle, sweep_side, &top, error);
}

/* A new image at a place between two present ones, made from the nearer. */
static Minimum *node_at(PathCycle *cycle, double place, Error *error) {
    int near = (int)round(place);
    int far = place > near ? near + 1 : MAX(near - 1, 0);
    g_autoptr(Minimum) state = node_copy(node_state(cycle, near));
    g_autofree double *guess = vector_new(3 * (size_t)state->n_atoms);
    interpolate(cycle->tools.metric, state->x, node_state(cycle, far)->x, fabs(place - near),
                guess);
    return node_move(state, guess, &cycle->tools, error) ? g_steal_pointer(&state) : NULL;
}

/* Where images crowd into a valley, one may step aside to keep its distance. That detour would pass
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

/* Puts back the images that have strayed from even spacing. */
static bool reparametrise(PathCycle *cycle, Error *error) {
    Path *path = cycle->path;
    g_autofree Minimum **moved = g_new0(Minimum *, path->n_nodes);
    bool ok = in_halves(cycle, replace_every_other, (void *)moved, error);
    for (int i = 0; i < path->n_nodes; i++)
        if (moved[i]) {
            minimum_free(path->nodes[i].state);
            path->nodes[i].state = moved[i];
            unsettle_around(path, i);
        }
    return ok;
}

/* Is one gap so long that a barrier could lie unseen in it? */
static bool has_gap(const PathCycle *cycle) {
    int n_gaps = cycle->path->n_nodes - 1;
    double whole = 0;
    double longest = 0;
    for (int i = 0; i < n_gaps; i++) {
        whole += node_distance(cycle, i, i + 1);
        longest = fmax(longest, node_distance(cycle, i, i + 1));
    }
    return longest > LONGEST_GAP * whole / n_gaps;
}

static bool may_reparametrise(const PathCycle *cycle) {
    return sweeps_done(cycle->path) <= (has_gap(cycle) ? 3 : 1) * REPARAMETRISED_SWEEPS;
}

static bool refine(PathCycle *cycle, Error *error) {
    return (!may_reparametrise(cycle) ||
            (straighten(cycle, error) && reparametrise(cycle, error))) &&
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
    int frontier[2];
    if (path->n_cycles++ == 0 && !evaluate_ends(&cycle, error))
        return false;
    bool growing = find_frontiers(path, frontier);
    if (!(growing ? grow(&cycle, error) : refine(&cycle, error)))
        return false;
    /* A path of greatest flux passes beside the transition state, so it is not relaxed again around
     * it. */
    bool finished =
        is_settled(path) || (options->method == PATH_MAXFLUX && path->climb == CLIMB_DONE);
    bool gapped = !growing && finished && has_gap(&cycle);
    if (growing ? is_short(&cycle) : finished && !gapped)
        path->status = MINIMUM_CONVERGED;
    else if (gapped && !may_reparametrise(&cycle))
        path->status = MINIMUM_STALLED;
    else if (path->n_cycles >= options->node.max_cycles)
        path->status = MINIMUM_OUT_OF_CYCLES;
    return true;
}
