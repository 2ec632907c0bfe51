/* From the rows of a scan's command to its typed options. */
#pragma once

#include "options/settings.h"
#include "workflow/scan/points.h"

/* The atoms as the lists count them, where that is not as the system does. */
typedef struct {
    const Structure *structure; /* NULL: the system's own */
    const int *places;          /* by atom of that, its place in the system; or NULL */
} ScanNumbering;

/* `n_axes` is 1 for the staged scan, and `x` is the input's geometry. The caller clears the options
 * either way. */
bool scan_options_read(ScanOptions *scan, const Settings *settings, const Task *task,
                       const double *x, int n_axes, ScanNumbering numbering, Error *error);
