/* The grid scan, over one axis for each tuple. */
#pragma once

#include "workflow/scan/points.h"
#include "workflow/scan/table.h"

/* Lays out the grid for a start at x, without computing. The caller clears the table either way. */
bool grid_lay_out(const System *system, const double *x, const ScanOptions *options,
                  ScanTable *table, Error *error);

/* Relaxes every point of that table from x, on all threads, and writes its geometry under grid/.
 * The result does not depend on the number of threads. A task of a job array computes only its own
 * points, and writes only checkpoints. A point that does not converge is no failure. After one, the
 * table holds the points that were finished, and last_good_geometry is written. */
bool stage_grid(const Task *task, const double *x, const ScanOptions *options, ArrayTask share,
                ScanTable *table, Error *error);
