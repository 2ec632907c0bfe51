/* The structures that a path joins, as geometries of one system. */
#pragma once

#include "opt/minimum.h"
#include "workflow/task.h"

/* Two minimisations into one well end this near each other (bohr, RMS over the core). */
#define SAME_MINIMUM (0.05 * BOHR_PER_ANGSTROM)

/* An empty list of geometries, each [n_atoms][3] in bohr. */
GPtrArray *endpoints_new(void);

/* Loads each of `inputs`, adds its geometry to `ends`, and returns the system of the first. All
 * must have the same atoms and layers. `references` is empty, or has one entry, or one for each.
 * Both lists end with NULL, and replace the paths of `options`. */
System *endpoints_load(const SystemOptions *options, const char *const *inputs,
                       const char *const *references, GPtrArray *ends, Log *log, Error *error);

typedef struct {
    MinimumOptions search;
    bool minimise, superpose;
} EndpointOptions;

/* Brings every end onto the frozen atoms of the first, since only then can their energies be
 * compared, and minimises them. `converged` is cleared if one of those does not. */
bool endpoints_prepare(const Task *task, GPtrArray *ends, const EndpointOptions *options,
                       bool *converged, Error *error);

/* Turns and shifts x onto `target`, if no atom is held. */
void superpose_if_free(const Potential *potential, double *x, const double *target);
/* The RMS distance (bohr) between two geometries over the movable core, after that. */
double core_distance(const Potential *potential, const double *a, const double *b);
