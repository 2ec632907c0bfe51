/* Users count a file's frames from 1, or from -1 for the last. 0 stands for no choice, and gives
 * the first. */
#pragma once

#include "base/error.h"

/* Sets *index to the frame's place, from 0. */
static inline bool frame_find(int frame, int n_frames, int *index, Error *error) {
    *index = frame < 0 ? n_frames + frame : MAX(frame - 1, 0);
    return (*index >= 0 && *index < n_frames) ||
           fail(error, ERROR_USAGE, "count --frame from 1, or from -1 for the last",
                "there is no frame %d, for it has %d", frame ? frame : 1, n_frames);
}
