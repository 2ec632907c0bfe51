/* The staged scan. Each group of tuples is a stage, or two if its tuples have two distances. */
#pragma once

#include "path/relaxed_scan.h"

/* Of ScanPoint, in the order of the joined trajectory. */
typedef struct {
    GPtrArray *frames;
    GPtrArray *ends; /* the start and the result of each stage */
} ScanResult;

void scan_result_clear(ScanResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ScanResult, scan_result_clear)

/* From the rows of a scan's command, but for the place. `n_axes` is 1 for the staged scan. The
 * caller clears it either way. */
bool scan_settings_read(ScanOptions *scan, const Settings *settings, const System *system,
                        int n_axes, Log *log, Error *error);
void scan_settings_clear(ScanOptions *scan);

/* The pairs of the group that starts at tuple `first`. */
ScanPairs scan_group(const GArray *tuples, guint first);

/* Refuses, without computing, stages that mix tuples of both lengths or that are too long from x.
 */
bool scan_check(const ScanOptions *settings, const double *x, Error *error);

/* Scans from x, writes the geometries and adds the results to `summary`. A point that does not
 * converge is no failure. On one, last_good_geometry and partial_scan are written. The caller
 * clears `result` either way. */
bool stage_scan(Calculator *level, const double *x, const ScanOptions *settings, bool endopt,
                ScanResult *result, Log *log, json_t *summary, Error *error);
