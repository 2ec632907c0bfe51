/* Times GFN2-xTB along a trajectory, each SCF starting from the last:
 *     xtb_gradients INPUT OUTPUT
 * INPUT holds the numbers of atoms and frames, the charge, the atomic numbers and the frames in
 * bohr. OUTPUT gets a line for each frame: CPU seconds, wall seconds, the energy and the gradient.
 */
#include "math/vector.h"
#include "qm/xtb/xtb.h"

#include <stdio.h>
#include <time.h>

static double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool time_frame(QmState *state, const double *x, size_t size, FILE *out, Error *error) {
    g_autofree double *gradient = vector_new(size);
    QmPoint point = {.x = x, .gradient = gradient};
    double cpu = seconds(CLOCK_PROCESS_CPUTIME_ID);
    double wall = seconds(CLOCK_MONOTONIC);
    if (!qm_evaluate(state, &point, 1, error))
        return false;
    fprintf(out, "%g %g %.12f", seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu,
            seconds(CLOCK_MONOTONIC) - wall, point.energy);
    for (size_t i = 0; i < size; i++)
        fprintf(out, " %.12f", gradient[i]);
    return fputc('\n', out) != EOF;
}

int main(int argc, char **argv) {
    char *text = NULL;
    FILE *out = argc == 3 ? fopen(argv[2], "w") : NULL;
    if (!out || !g_file_get_contents(argv[1], &text, NULL, NULL))
        g_error("give an input and an output file");
    int n_atoms = (int)g_ascii_strtod(text, &text);
    size_t n_frames = (size_t)g_ascii_strtod(text, &text);
    int charge = (int)g_ascii_strtod(text, &text);
    size_t size = 3 * (size_t)n_atoms;
    int *numbers = g_new(int, n_atoms);
    double *x = vector_new(n_frames * size);
    for (int i = 0; i < n_atoms; i++)
        numbers[i] = (int)g_ascii_strtod(text, &text);
    for (size_t i = 0; i < n_frames * size; i++)
        x[i] = g_ascii_strtod(text, &text);
    Error error;
    QmCounts counts = {0};
    QmEngine *engine =
        xtb_engine_new((QmMolecule){n_atoms, numbers, charge, 1}, (XtbOptions){0}, &error);
    QmState *state = engine ? qm_state_new(engine, (PointCharges){0}, &counts, x, &error) : NULL;
    for (size_t frame = 0; frame < n_frames; frame++) {
        if (!state || !time_frame(state, x + frame * size, size, out, &error))
            g_error("%s", error.message);
    }
    return fclose(out);
}
