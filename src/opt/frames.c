#include "opt/frames.h"

#include "math/vector.h"

Frames *frames_new(const Potential *potential, const double *base) {
    int n_atoms = potential->n_atoms;
    Frames *frames = g_new(Frames, 1);
    *frames =
        (Frames){n_atoms, atom_set_new(n_atoms, potential->movable, potential->movable),
                 vector_copy(3 * (size_t)n_atoms, base), g_array_new(FALSE, FALSE, sizeof(double))};
    return frames;
}

void frames_free(Frames *frames) {
    if (!frames)
        return;
    atom_set_free(frames->movable);
    g_free(frames->base);
    g_array_unref(frames->values);
    g_free(frames);
}

static guint stride(const Frames *frames) {
    return 1 + (guint)atom_set_dimension(frames->movable);
}

int frames_count(const Frames *frames) {
    return (int)(frames->values->len / stride(frames));
}

static double *frame_at(const Frames *frames, int index) {
    size_t place = (size_t)(index < 0 ? index + frames_count(frames) : index);
    return &g_array_index(frames->values, double, place *stride(frames));
}

void frames_add(Frames *frames, const double *x, double energy) {
    g_array_set_size(frames->values, frames->values->len + stride(frames));
    *frame_at(frames, -1) = energy;
    atom_set_gather(frames->movable, x, frame_at(frames, -1) + 1);
}

void frames_append(Frames *frames, const Frames *other, int first, int last) {
    for (int k = 0; k <= ABS(last - first); k++)
        g_array_append_vals(frames->values, frame_at(other, last < first ? first - k : first + k),
                            stride(frames));
}

double frames_energy(const Frames *frames, int index) {
    return *frame_at(frames, index);
}

double *frames_geometry(const Frames *frames, int index) {
    double *x = vector_copy(3 * (size_t)frames->n_atoms, frames->base);
    atom_set_scatter(frames->movable, frame_at(frames, index) + 1, x);
    return x;
}

int frames_nearest_in_energy(const Frames *frames, double energy) {
    int nearest = 0;
    for (int i = 1; i < frames_count(frames); i++)
        if (fabs(frames_energy(frames, i) - energy) < fabs(frames_energy(frames, nearest) - energy))
            nearest = i;
    return nearest;
}

int frames_top(const Frames *frames) {
    int top = 0;
    for (int i = 1; i < frames_count(frames); i++)
        if (frames_energy(frames, i) > frames_energy(frames, top))
            top = i;
    return top;
}

void frames_archive(Archive *archive, Frames *frames) {
    g_array_set_size(frames->values, archive_count(archive, frames->values->len));
    archive_doubles(archive, (double *)frames->values->data, frames->values->len);
}

void archive_movable(Archive *archive, const Potential *potential, double *array) {
    for (int atom = 0; atom < potential->n_atoms; atom++)
        if (potential->movable[atom])
            archive_doubles(archive, array + 3 * (size_t)atom, 3);
}
