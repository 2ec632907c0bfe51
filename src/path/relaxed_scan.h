/* The relaxed scan: from one minimum under distance restraints to the next, carrying along the
 * wavefunction and what earlier gradients have shown of the curvature. */
#pragma once

#include "opt/minimum.h"

#include <stdatomic.h>

enum { SCAN_MAX_STEPS = 1000 }; /* in one stage */

/* Two atoms, and the distances that they are to take. */
typedef struct {
    int atoms[2];
    int n_distances;
    double distances[2]; /* bohr */
    int group;           /* shared by the tuples that are scanned together, and rising */
} DistanceTuple;

/* Some tuples in a row, which somebody else owns. */
typedef struct {
    const DistanceTuple *tuples;
    int n;
} ScanPairs;

/* Those of the group that starts at index `first` of a GArray of DistanceTuple. */
ScanPairs scan_group(const GArray *tuples, guint first);

/* A geometry that a scan reached. It never changes, and is shared by counting references. */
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
    const MinimumOptions *search;
    double k;                           /* hartree / bohr^2 */
    const CheckpointStore *checkpoints; /* keeps each point; may be NULL */
    /* Hears of each cycle, with its energy without the restraints. May be NULL. */
    bool (*on_cycle)(const Minimum *state, double energy, void *context, Error *error);
    void *context;
    bool from_converged;     /* start not from the last point, but from the last that converged */
    const atomic_bool *stop; /* may be NULL */
} RelaxedScanOptions;

/* Borrows `potential`. */
RelaxedScan *relaxed_scan_new(Potential *potential, const double *x, RelaxedScanOptions options);
/* An independent scan at the same point, with a copy of the potential, for any thread. */
RelaxedScan *relaxed_scan_clone(const RelaxedScan *scan, Error *error);
void relaxed_scan_free(RelaxedScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RelaxedScan, relaxed_scan_free)

/* The point where it starts, as it is. */
ScanPoint *relaxed_scan_evaluate(RelaxedScan *scan, Error *error);
/* Relaxes with the pairs held at `targets` (bohr); with no pairs, freely. Running out of cycles is
 * no failure. */
ScanPoint *relaxed_scan_go(RelaxedScan *scan, ScanPairs pairs, const double *targets, Error *error);
/* Makes an earlier point the one that the next starts from. */
void relaxed_scan_return(RelaxedScan *scan, const ScanPoint *point);
/* The last geometry with an energy, or NULL. */
const double *relaxed_scan_last_good(const RelaxedScan *scan, double *energy);

/* The number of even steps, of at most `max_step`, that cover a length; at least 1. */
double scan_steps_over(double length, double max_step);
/* Those that take the pairs from x to `targets`. */
bool scan_count_steps(ScanPairs pairs, const double *x, const double *targets, double max_step,
                      int *n_steps, Error *error);
/* The targets of step `step` of those. */
void scan_place_step(ScanPairs pairs, const double *x, const double *targets, int step, int n_steps,
                     double *out);
