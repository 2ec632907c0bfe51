/* The relaxed scan: from one minimum under restraints to the next, carrying along the
 * wavefunction and what earlier gradients have shown of the curvature. */
#pragma once

#include "opt/minimum.h"
#include "qmmm/collective_variable.h"

#include <stdatomic.h>

enum { SCAN_MAX_STEPS = 1000 }; /* in one stage */

/* A variable, and the values that it is to take. All is in bohr or radians. */
typedef struct {
    CollectiveVariable variable;
    int n_values;
    double values[2];
    int group; /* shared by the tuples that are scanned together, and rising */
    double k;  /* of its restraint, in hartree per squared unit */
    double max_step;
} ScanTuple;

/* Its variable at x. A torsion is taken within half a turn of the middle of its values. */
double scan_tuple_value(const ScanTuple *tuple, const double *x);

/* Some tuples in a row, which somebody else owns. */
typedef struct {
    const ScanTuple *tuples;
    int n;
} ScanGroup;

/* Those of the group that starts at index `first` of a GArray of ScanTuple. */
ScanGroup scan_group(const GArray *tuples, guint first);

/* A geometry that a scan reached. It never changes, and is shared by counting references. */
typedef struct {
    double *x;     /* [n_atoms][3], bohr */
    double energy; /* hartree, without the restraints */
    bool converged;
    int n_cycles;
    double miss; /* bohr or radians: the farthest that a variable stayed from its target */
} ScanPoint;

ScanPoint *scan_point_ref(ScanPoint *point);
void scan_point_free(ScanPoint *point);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScanPoint, scan_point_free)

typedef struct RelaxedScan RelaxedScan;

typedef struct {
    const MinimumOptions *search;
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
/* Relaxes with the variables held at `targets`; with none, freely. Running out of cycles is
 * no failure. */
ScanPoint *relaxed_scan_go(RelaxedScan *scan, ScanGroup group, const double *targets, Error *error);
/* Makes an earlier point the one that the next starts from. */
void relaxed_scan_return(RelaxedScan *scan, const ScanPoint *point);
/* The last geometry with an energy, or NULL. */
const double *relaxed_scan_last_good(const RelaxedScan *scan, double *energy);

/* The number of even steps, of at most `max_step`, that cover a length; at least 1. */
double scan_steps_over(double length, double max_step);
/* Those that take the variables from x to `targets`. */
bool scan_count_steps(ScanGroup group, const double *x, const double *targets, int *n_steps,
                      Error *error);
/* The targets of step `step` of those. */
void scan_place_step(ScanGroup group, const double *x, const double *targets, int step, int n_steps,
                     double *out);
