/* NumPy's .npy format. */
#pragma once

#include "base/error.h"

#include <stdio.h>

typedef enum { NPY_REAL, NPY_INTEGER, NPY_TEXT } NpyKind;

typedef struct {
    NpyKind kind; /* stored as float64, as int64, or as one string of bytes */
    int n_axes;
    size_t shape[2];
    const void *values; /* row-major doubles, for integers too; or a C string */
} NpyArray;

/* All that comes before the values, in version 1.0. */
GString *npy_header(const NpyArray *array);
size_t npy_count(const NpyArray *array);

/* A row-major matrix of float64. */
bool npy_write(const char *path, const double *values, size_t rows, size_t columns, Error *error);
/* A square one of 3 n_atoms rows, which is zero but for the block `values` of the listed atoms
 * (from 0, rising). The zeros are left as holes, which take no room on most disks. */
bool npy_write_block(const char *path, int n_atoms, const int *atoms, int count,
                     const double *values, Error *error);

/* The values in row-major order, as a GArray of double; for a string of bytes, its bytes. `name` is
 * for errors. */
GArray *npy_parse(const char *bytes, size_t size, const char *name, Error *error);
/* The same from a .npy file, or from a text file of numbers with comments after `#`. */
GArray *numbers_read(const char *path, Error *error);
