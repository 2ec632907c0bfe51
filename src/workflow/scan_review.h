/* The files, words and warnings that all scans share. */
#pragma once

#include "path/relaxed_scan.h"

/* "C12–O45", counted from 1. */
typedef struct {
    char text[32];
} PairLabel;
PairLabel pair_label(const System *system, const int atoms[2]);

/* Writes them as one trajectory. */
bool scan_write_points(const GeometryPlace *place, const char *stem, ScanPoint *const *points,
                       guint n_points, Error *error);

/* A mask of the atoms that the settings scan. The caller frees it. */
bool *scanned_atoms(const System *system, const ScanOptions *settings);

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
void flaws_note(Flaws *flaws, const System *system, const ScanOptions *settings,
                const ScanPoint *point, const double *start, const char *name);
void flaws_add(Flaws *flaws, const Flaws *one_point);
void flaws_warn(const Flaws *flaws, Log *log);

/* A distance that the user gave, back in Å without the rounding error of the conversions. */
json_t *scan_angstrom(double bohr);
