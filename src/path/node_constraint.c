#include "path/node_constraint.h"

#include <math.h>

static double energy(const Path *path, int index) {
    return path->nodes[index].state->energy;
}

static double node_distance(const Path *path, const Metric *metric, int a, int b) {
    return metric_distance(metric, path->nodes[a].state->x, path->nodes[b].state->x, NULL);
}

/* How much the segment after an image counts for in the spacing. */
static double density(const Path *path, int index, const PathOptions *options) {
    if (!options->crowd_the_top)
        return 1;
    double lowest = INFINITY;
    for (int i = 0; i < path->n_nodes; i++)
        lowest = fmin(lowest, energy(path, i));
    double height = (energy(path, index) + energy(path, index + 1)) / 2 - lowest;
    double share = height / fmax(energy(path, path_top(path)) - lowest, 1e-9);
    return 1 + 2 * share * share;
}

double path_place(const Path *path, int index, const Metric *metric, const PathOptions *options) {
    int first = index;
    int last = index;
    while (first > 0 && !path->nodes[first].fixed)
        first--;
    while (last < path->n_nodes - 1 && !path->nodes[last].fixed)
        last++;
    g_autofree double *lengths = g_new0(double, path->n_nodes);
    double whole = 0;
    for (int i = first; i < last; i++)
        whole += lengths[i] = node_distance(path, metric, i, i + 1) * density(path, i, options);
    double left = whole * (index - first) / MAX(last - first, 1);
    for (int i = first; i < last; left -= lengths[i++])
        if (left < lengths[i])
            return i + left / lengths[i];
    return last;
}

/* The mean of exp(a t) over t from 0 to 1, and that of (1 - t) exp(a t), both over exp(scale). */
static double mean_growth(double a, double scale) {
    return fabs(a) < 1e-4 ? (1 + a / 2) * exp(-scale) : (exp(a - scale) - exp(-scale)) / a;
}

static double near_growth(double a, double scale) {
    return fabs(a) < 1e-4 ? (0.5 + a / 6) * exp(-scale) : (mean_growth(a, scale) - exp(-scale)) / a;
}

double path_flux_barrier(const Path *path, const Metric *metric, double beta) {
    double top = energy(path, path_top(path));
    double sum = 0;
    for (int i = 0; i + 1 < path->n_nodes; i++)
        sum += node_distance(path, metric, i, i + 1) *
               mean_growth(beta * (energy(path, i + 1) - energy(path, i)),
                           beta * (top - energy(path, i)));
    return top + log(sum) / beta;
}

/* The gradient of path_flux_barrier by one image is a positive multiple of that image's own
 * gradient plus these two pulls towards its neighbours. */
static void add_tension(NodeConstraint *constraint, const Path *path, int index,
                        const Metric *metric, double beta) {
    double rise[2];
    for (int side = 0; side < 2; side++)
        rise[side] = beta * (energy(path, index - 1 + 2 * side) - energy(path, index));
    double scale = fmax(0, fmax(rise[0], rise[1]));
    double multiple = 1e-12;
    for (int side = 0; side < 2; side++)
        multiple += beta * node_distance(path, metric, index, index - 1 + 2 * side) *
                    near_growth(rise[side], scale);
    for (int side = 0; side < 2; side++)
        constraint->tension[side] = mean_growth(rise[side], scale) / multiple;
}

NodeConstraint path_constraint(const Path *path, int index, const Metric *metric,
                               const PathOptions *options) {
    if (index == 0 || index == path->n_nodes - 1)
        return (NodeConstraint){0};
    const double *before = path->nodes[index - 1].state->x;
    const double *after = path->nodes[index + 1].state->x;
    NodeConstraint constraint = {.neighbours = {before, after}};
    bool rises_back = energy(path, index - 1) > energy(path, index);
    bool rises_on = energy(path, index + 1) > energy(path, index);
    if (options->method == PATH_MAXFLUX)
        add_tension(&constraint, path, index, metric, options->beta);
    else if (rises_on && !rises_back)
        constraint = (NodeConstraint){.neighbours = {after, before}, .sphere = true};
    else
        constraint.sphere = rises_back && !rises_on;
    return constraint;
}
