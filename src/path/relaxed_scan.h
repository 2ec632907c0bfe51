/* What every scan does: move from one relaxed point to the next under distance restraints, carrying
 * along the wavefunction and what earlier gradients have shown of the curvature. */
#pragma once

#include "chem/bonds.h"
#include "cli/distance_list.h"
#include "opt/minimum.h"
#include "workflow/geometry_files.h"
#include "workflow/model/calculator.h"

enum { SCAN_MAX_STEPS = 1000 }; /* in one stage */

typedef struct {
    MinimumOptions search;
    GArray *tuples;  /* of DistanceTuple */
    double k;        /* hartree / bohr^2 */
    double max_step; /* bohr */
    bool preopt;
    bool dump;
    int print_every;
    BondRule bonds;
    GeometryPlace place;
    const char *checkpoints; /* a directory that keeps each point; may be NULL */
} ScanOptions;

/* The restrained pairs of atoms, which belong to the settings. */
typedef struct {
    const DistanceTuple *tuples;
    int n;
} ScanPairs;

/* A geometry that a walker reached. It never changes, and is shared by counting references. */
typedef struct {
    double *x;     /* [n_atoms][3], bohr */
    double energy; /* hartree, without the restraints */
    bool converged;
    int n_cycles;
    double miss; /* bohr: the farthest that a distance stayed from its target */
} ScanPoint;

ScanPoint *scan_point_ref(ScanPoint *point);
void scan_point_free(ScanPoint *point);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScanPoint, scan_point_free)

typedef struct RelaxedScan RelaxedScan;

typedef struct {
    const ScanOptions *settings;
    const Log *log;
    Trajectory *cycles;      /* gets a frame for each cycle; may be NULL */
    bool from_converged;     /* start not from the last point, but from the last that converged */
    const atomic_bool *stop; /* may be NULL */
} RelaxedScanOptions;

/* Borrows `potential`. Call walker_begin first. */
RelaxedScan *relaxed_scan_new(Potential *potential, const double *x, RelaxedScanOptions plan);
/* An independent walker at the same point, with a copy of the potential, for any thread. */
RelaxedScan *relaxed_scan_clone(const RelaxedScan *scan, Error *error);
void relaxed_scan_free(RelaxedScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RelaxedScan, relaxed_scan_free)

/* The starting point: as it is, or minimised and written to preopt/ if the settings ask. */
ScanPoint *relaxed_scan_begin(RelaxedScan *scan, Log *log, Error *error);
/* Relaxes with the pairs held at `targets` (bohr); with no pairs, freely. Running out of cycles is
 * no failure. */
ScanPoint *relaxed_scan_go(RelaxedScan *scan, ScanPairs pairs, const double *targets, Error *error);
/* Makes an earlier point the one that the next starts from. */
void relaxed_scan_return(RelaxedScan *scan, const ScanPoint *point);
/* After a failure: writes last_good_geometry, if there is one, and lists it in `files`. */
void relaxed_scan_save(const RelaxedScan *scan, json_t *files);

/* The number of even steps, of at most `max_step`, that cover a length; at least 1. */
double scan_steps_over(double length, double max_step);
/* Those that take the pairs from x to `targets`. */
bool scan_count_steps(ScanPairs pairs, const double *x, const double *targets, double max_step,
                      int *n_steps, Error *error);
/* The targets of step `step` of those. */
void scan_place_step(ScanPairs pairs, const double *x, const double *targets, int step, int n_steps,
                     double *out);
