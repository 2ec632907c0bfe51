/* NumPy's .npz format: a zip archive of .npy files. */
#pragma once

#include "io/npy.h"

bool npz_write(const char *path, const char *const *names, const NpyArray *arrays, int count,
               Error *error);

/* One array, as npy_parse gives it. One of more than `most` values is refused unread. */
GArray *npz_read(const char *path, const char *name, size_t most, Error *error);
