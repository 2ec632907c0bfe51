/* The grid scan, over one axis for each tuple. */
#pragma once

#include "base/checkpoint.h"
#include "path/relaxed_scan.h"
#include "workflow/scan_table.h"

/* Lays out the grid, without computing. The caller clears the surface either way. */
bool grid_plan(const System *system, const ScanOptions *settings, ScanTable *surface, Error *error);

typedef struct {
    const char *checkpoints; /* a directory; may be NULL */
    ArrayTask share;         /* a task computes only its points, and writes only checkpoints */
} GridWork;

/* Relaxes every point of a planned surface from x, on all threads, and writes its geometry under
 * grid/. The result does not depend on the number of threads. A point that does not converge is no
 * failure. After one, the surface holds the points that were finished, and last_good_geometry is
 * written and listed in `files`. */
bool stage_grid(Calculator *level, const double *x, const ScanOptions *settings, GridWork work,
                ScanTable *surface, Log *log, json_t *files, Error *error);
