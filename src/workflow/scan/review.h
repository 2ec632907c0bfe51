/* Looks the points of a scan over, and warns of their flaws. */
#pragma once

#include "workflow/scan/points.h"

/* A mask of the atoms that the options scan. The caller frees it. */
bool *scanned_atoms(const System *system, const ScanOptions *options);

/* Counts the points that have one kind of flaw, and names the first. */
typedef struct {
    int count;
    char first[200];
} Flaw;

typedef struct {
    int n_points;
    Flaw unconverged, off_target, stray;
} Flaws;

/* Looks a point over. `name` says which it is, and `start` is the geometry before the scan. */
void flaws_note(Flaws *flaws, const Task *task, const ScanOptions *options, const ScanPoint *point,
                const double *start, const char *name);
void flaws_add(Flaws *flaws, const Flaws *one_point);
void flaws_warn(const Flaws *flaws, Log *log);
