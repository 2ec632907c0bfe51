/* The staged scan. Each group of tuples is a stage, or two if its tuples have two values. */
#pragma once

#include "workflow/scan/points.h"

typedef struct {
    ScanGroup group;
    double *targets; /* by tuple */
    ScanPoint *origin;
    int n_steps;
    GPtrArray *points;    /* one for each step, and then the free minimum if that is asked for */
    GArray *bond_changes; /* of BondChange, from the origin to the last point */
} ScanStage;

typedef struct {
    GArray *stages; /* of ScanStage: those that were finished */
    ScanPoint *start;
    GPtrArray *frames; /* of ScanPoint, in the order of the joined trajectory */
    GPtrArray *ends;   /* the same: the start and the result of each stage */
    int n_unconverged;
    int highest; /* among the frames */
} ScanResult;

void scan_result_clear(ScanResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ScanResult, scan_result_clear)

/* Refuses, without computing, stages that mix tuples of both lengths or that are too long from x.
 */
bool scan_check(const ScanOptions *options, const double *x, Error *error);

/* Scans from x, and writes the geometries. A point that does not converge is no failure. On one,
 * last_good_geometry and partial_scan are written. */
bool stage_scan(const Task *task, const double *x, const ScanOptions *options, ScanResult *result,
                Error *error);
