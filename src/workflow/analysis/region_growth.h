/* A series of QM regions, each of which takes in the neighbours that matter most to the barrier. */
#pragma once

#include "workflow/ensemble.h"

/* One region of the series. */
typedef struct {
    int n_atoms, charge;
    char *selection; /* as --model takes it */
    char *added;     /* the same, of what the last verified region lacks; NULL for the first */
    char *folder;    /* of its states, relative to the output directory */
    Conformer run;
} RegionTrial;

/* A GArray of them. */
GArray *region_trials_new(void);
/* The last that is verified, or one that many before it; NULL if there is none. */
const RegionTrial *region_last_verified(const GArray *trials, int back);
/* The smallest region whose barrier is within BARRIER_TOLERANCE of every later one's; NULL if only
 * the last is. */
const RegionTrial *region_converged(const GArray *trials);
/* One small change may be chance, so a series goes on until the barrier has moved little twice. */
bool region_series_is_complete(const GArray *trials);

/* A group is a side chain, a peptide unit, a water or a part of a ligand, and is cut off as
 * chem/region.h does it. Those that touch the task's QM region are ranked by how much their
 * interaction with it changes from the reactant to the transition state. The leading ones are
 * taken until the region has grown by half, but not beyond `most_atoms`, and none with an atom of
 * `barred`. Sets `grown` to the whole new region. *grew says whether the step is worth taking: a
 * small one could pass for convergence. */
bool region_grow(const Task *task, const Frames *states, const bool *barred, int most_atoms,
                 bool *grown, bool *grew, Error *error);
