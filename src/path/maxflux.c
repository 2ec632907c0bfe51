/* The MaxFlux functional and its gradient. */
#include "path/maxflux.h"

#include <math.h>

/* The mean of exp(a t) over t from 0 to 1, and that of (1 - t) exp(a t), both over exp(scale). */
static double mean_growth(double a, double scale) {
    return fabs(a) < 1e-4 ? (1 + a / 2) * exp(-scale) : (exp(a - scale) - exp(-scale)) / a;
}

static double near_growth(double a, double scale) {
    return fabs(a) < 1e-4 ? (0.5 + a / 6) * exp(-scale) : (mean_growth(a, scale) - exp(-scale)) / a;
}

double path_flux_barrier(const Path *path, const Metric *metric, double beta) {
    double top = node_energy(path, path_top(path));
    double sum = 0;
    for (int i = 0; i + 1 < path->n_nodes; i++)
        sum += path_distance(path, metric, i, i + 1) *
               mean_growth(beta * (node_energy(path, i + 1) - node_energy(path, i)),
                           beta * (top - node_energy(path, i)));
    return top + log(sum) / beta;
}

/* The gradient of path_flux_barrier by one node is a positive multiple of that node's own gradient
 * plus these two tensions towards its neighbours. */
NodeConstraint maxflux_constraint(const Path *path, int index, const Metric *metric, double beta) {
    double rise[2];
    for (int side = 0; side < 2; side++)
        rise[side] = beta * (node_energy(path, index - 1 + 2 * side) - node_energy(path, index));
    double scale = fmax(0, fmax(rise[0], rise[1]));
    double multiple = 1e-12;
    for (int side = 0; side < 2; side++)
        multiple += beta * path_distance(path, metric, index, index - 1 + 2 * side) *
                    near_growth(rise[side], scale);
    NodeConstraint constraint = {
        .neighbours = {path->nodes[index - 1].state->x, path->nodes[index + 1].state->x}};
    for (int side = 0; side < 2; side++)
        constraint.tension[side] = mean_growth(rise[side], scale) / multiple;
    return constraint;
}
