/* What the staged scan and the grid scan share: their options, their start, and their points'
 * files. */
#pragma once

#include "path/relaxed_scan.h"
#include "workflow/task.h"

typedef struct {
    MinimumOptions search;
    GArray *tuples;  /* of ScanTuple */
    double max_step; /* bohr: that of distances, to report it */
    bool minimise_start;
    bool keeps_start;   /* no stage is run if that minimisation changes a bond */
    bool minimise_ends; /* of each stage, freely */
    bool dump;
    int print_every;
} ScanOptions;

void scan_options_clear(ScanOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ScanOptions, scan_options_clear)

/* Where a scan's cycles are shown. */
typedef struct {
    const Task *task;
    const ScanOptions *options;
    Trajectory *cycles; /* gets a frame for each; may be NULL */
} ScanProgress;

/* For a scan that prints its cycles to `progress`, which must outlive it. It keeps no checkpoints.
 */
RelaxedScanOptions scan_relaxation(ScanProgress *progress);

/* The starting point: as it is, or minimised and written to preopt/ if the options ask. */
ScanPoint *scan_first_point(const Task *task, const ScanOptions *options, RelaxedScan *scan,
                            Error *error);
/* After a failure: writes last_good_geometry, if there is one. */
void scan_write_last_good(const Task *task, const RelaxedScan *scan);
/* Writes them as one trajectory. */
bool scan_write_points(const GeometryPlace *place, const char *stem, ScanPoint *const *points,
                       guint n_points, Error *error);
