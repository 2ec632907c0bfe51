/* Times GFN2-xTB among point charges along a trajectory, alone and with the correction to GFN1:
 *     correction_step INPUT
 * INPUT holds the numbers of atoms, charges and training points, and the molecule's charge; then
 * for each atom and charge its element, its value and its position in bohr. It prints the CPU
 * seconds of a step for each.
 */
#include "math/vector.h"
#include "qm/correction/corrected_engine.h"
#include "qm/correction/hyperparameters.h"
#include "qm/xtb/xtb.h"

#include <stdio.h>
#include <time.h>

enum { N_STEPS = 200, N_REPEATS = 3 };
#define AMPLITUDE 0.08 /* bohr */

typedef struct {
    QmMolecule molecule;
    PointCharges charges;
    size_t size;
    double *x;
    QmCounts counts;
} Sites;

static QmState *state_of(const QmEngine *engine, Sites *sites) {
    return qm_state_new(engine, sites->charges, &sites->counts, sites->x, &(Error){0});
}

/* Each coordinate swings with a period of 12 to 60 steps, as the atoms do at 1 fs. */
static double step(QmState *state, const Sites *sites, double time, bool in_trajectory, double *x,
                   QmPoint *point) {
    Error error;
    for (size_t i = 0; i < sites->size; i++)
        x[i] = sites->x[i] +
               AMPLITUDE * sin(time * (0.1 + 0.4 * (double)(i * 7 % 23) / 23) + (double)i);
    *point = (QmPoint){x, .gradient = point->gradient, .in_trajectory = in_trajectory};
    clock_t started = clock();
    if (!qm_evaluate(state, point, 1, &error))
        g_error("%s", error.message);
    return (double)(clock() - started) / CLOCKS_PER_SEC;
}

static GaussianProcess *train(const QmEngine *lower, Sites *sites, int n_points) {
    QmEngine *upper = xtb_engine_new(sites->molecule, (XtbOptions){.gfn1 = true}, &(Error){0});
    QmState *states[] = {state_of(lower, sites), state_of(upper, sites)};
    Descriptor *descriptor = descriptor_new(sites->molecule, sites->charges);
    GPtrArray *observations = g_ptr_array_new();
    double *x = vector_new(sites->size);
    QmPoint points[] = {{.gradient = vector_new(sites->size)},
                        {.gradient = vector_new(sites->size)}};
    for (int i = 0; i < n_points; i++) {
        for (int level = 0; level < 2; level++)
            step(states[level], sites, 17.0 * i, false, x, &points[level]);
        vector_add(sites->size, points[1].gradient, -1, points[0].gradient);
        Difference difference = {x, points[1].energy - points[0].energy, points[1].gradient};
        g_ptr_array_add(observations, observation_new(descriptor, difference, &(Error){0}));
    }
    return gaussian_process_new(hyperparameters_typical(), observations, &(Error){0});
}

static double seconds_per_step(const QmEngine *engine, Sites *sites) {
    g_autoptr(QmState) state = state_of(engine, sites);
    g_autofree double *x = vector_new(sites->size);
    g_autofree double *gradient = vector_new(sites->size);
    QmPoint point = {.gradient = gradient};
    double sum = 0;
    step(state, sites, 0, false, x, &point);
    for (int i = 1; i <= N_STEPS; i++)
        sum += step(state, sites, i, true, x, &point);
    return sum / (double)N_STEPS;
}

int main(int argc, char **argv) {
    char *text = NULL;
    if (argc != 2 || !g_file_get_contents(argv[1], &text, NULL, NULL))
        g_error("give an input file");
    int head[4];
    for (int i = 0; i < 4; i++)
        head[i] = (int)g_ascii_strtod(text, &text);
    int n = head[0] + head[1];
    int *numbers = g_new(int, n);
    double *values = vector_new((size_t)n);
    Sites sites = {{head[0], numbers, head[3], 1},
                   {head[1], values + head[0], numbers + head[0]},
                   3 * (size_t)n,
                   .x = vector_new(3 * (size_t)n)};
    for (int i = 0; i < n; i++) {
        numbers[i] = (int)g_ascii_strtod(text, &text);
        values[i] = g_ascii_strtod(text, &text);
        for (int axis = 0; axis < 3; axis++)
            sites.x[3 * i + axis] = g_ascii_strtod(text, &text);
    }
    QmEngine *engines[2] = {xtb_engine_new(sites.molecule, (XtbOptions){0}, &(Error){0})};
    engines[1] = corrected_engine_new(engines[0], engines[0], sites.charges,
                                      train(engines[0], &sites, head[2]), NULL);
    double least[2] = {INFINITY, INFINITY};
    for (int i = 0; i < 2 * N_REPEATS; i++)
        least[i % 2] = fmin(least[i % 2], seconds_per_step(engines[i % 2], &sites));
    return printf("%g %g\n", least[0], least[1]) < 0;
}
