#include "io/chemfiles.h"

#include "base/file.h"
#include "chem/units.h"
#include "io/frame_choice.h"

#include <chemfiles.h>

static void ignore_warning(const char *text) {
    (void)text;
}

static bool refuse(Error *error) {
    return fail(error, ERROR_INPUT, "copy the file again, or convert it with cpptraj", "%.500s",
                chfl_last_error());
}

static PeriodicBox box_of(CHFL_FRAME *frame) {
    CHFL_CELL *cell = chfl_cell_from_frame(frame);
    chfl_vector3d lengths = {0};
    chfl_vector3d angles = {0};
    chfl_cell_lengths(cell, lengths);
    chfl_cell_angles(cell, angles);
    chfl_free(cell);
    return box_from_parameters(lengths, angles);
}

static bool take_positions(CHFL_FRAME *frame, Structure **out, Error *error) {
    chfl_vector3d *positions = NULL;
    uint64_t n_atoms = 0;
    if (chfl_frame_positions(frame, &positions, &n_atoms) != CHFL_SUCCESS)
        return refuse(error);
    if (n_atoms < 1 || n_atoms > STRUCTURE_MAX_ATOMS)
        return fail(error, ERROR_INPUT, "trim the system", "a frame must have 1 to %d atoms",
                    STRUCTURE_MAX_ATOMS);
    Structure *structure = *out = structure_new((int)n_atoms);
    structure->box = box_of(frame);
    for (int i = 0; i < structure->n_atoms; i++) {
        if (!(vec_norm(vec_at(positions[i], 0)) < FARTHEST_COORDINATE))
            return fail(error, ERROR_INPUT, "take another frame", "atom %d has no valid position",
                        i + 1);
        vec_put(structure->x, i, vec_scale(BOHR_PER_ANGSTROM, vec_at(positions[i], 0)));
    }
    return true;
}

static bool read_frame(CHFL_TRAJECTORY *trajectory, int number, Structure **out, Error *error) {
    uint64_t n_steps = 0;
    int index = 0;
    if (!trajectory || chfl_trajectory_nsteps(trajectory, &n_steps) != CHFL_SUCCESS)
        return refuse(error);
    int n_frames = (int)MIN(n_steps, G_MAXINT);
    if (!frame_find(number, n_frames, &index, error))
        return false;
    CHFL_FRAME *frame = chfl_frame();
    bool ok = chfl_trajectory_read_step(trajectory, (uint64_t)index, frame) == CHFL_SUCCESS
                  ? take_positions(frame, out, error)
                  : refuse(error);
    chfl_free(frame);
    if (ok)
        (*out)->n_frames = n_frames;
    return ok;
}

Structure *chemfiles_read(const char *path, int frame, Error *error) {
    static GMutex mutex; /* its last error is global */
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&mutex);
    g_autofree char *format = g_ascii_strup(path_suffix(path) + 1, -1);
    g_autoptr(Structure) structure = NULL;
    chfl_set_warning_callback(ignore_warning);
    CHFL_TRAJECTORY *trajectory = chfl_trajectory_with_format(path, 'r', format);
    bool ok = read_frame(trajectory, frame, &structure, error);
    if (trajectory)
        chfl_trajectory_close(trajectory);
    if (ok)
        return g_steal_pointer(&structure);
    error_prefix(error, "%s: ", path);
    return NULL;
}
