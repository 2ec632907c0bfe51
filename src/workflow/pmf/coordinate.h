/* The reaction coordinate of a free-energy profile, and the range that it must cover. */
#pragma once

#include "path/relaxed_scan.h"
#include "workflow/task.h"

/* Its values are the variable's times `direction`, so that they rise towards the product. */
typedef struct {
    CollectiveVariable variable;
    int direction;
    double start, end;
    double reach;       /* how far the windows may go beyond those, to hold each basin */
    double width;       /* the standard deviation of a window on flat ground */
    bool changes_bonds; /* its distances are bonds that break, with weight 1, and form, with -1 */
} ReactionCoordinate;

/* Its value at x. That of a torsion is taken within half a turn of `near`. */
double coordinate_value(const ReactionCoordinate *coordinate, const double *x, double near);

/* From the bonds that differ between two geometries. */
bool coordinate_from_ends(const Task *task, const double *reactant, const double *product,
                          ReactionCoordinate *coordinate, Error *error);
/* From a GArray of ScanTuple. Distances with targets are driven from x, to see which bonds change.
 * One tuple of any other kind, or with two values, is the coordinate itself. If that scan passes
 * over a top, *top gets its geometry, which the caller frees. */
bool coordinate_from_tuples(const Task *task, const double *x, const GArray *tuples,
                            const MinimumOptions *search, ReactionCoordinate *coordinate,
                            double **top, Error *error);
/* Refuses, without computing, what that cannot take. */
bool coordinate_check_tuples(const GArray *tuples, const System *system, Error *error);
