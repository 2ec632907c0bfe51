/* Looks a model over: the steps of system_load, carried on past a failure wherever the next can be,
 * and an estimate of what calculations on it will cost. */
#pragma once

#include "prep/structures.h"
#include "workflow/cost.h"
#include "workflow/model/system_steps.h"
#include "workflow/refine/trainer.h"

typedef struct {
    SystemOptions system; /* without a charge, the topology's is tried */
    ModelOptions model;
    bool measure; /* time a gradient */
    RefineOptions refine;
} CheckOptions;

typedef struct {
    System *system;    /* as far as it could be read */
    GPtrArray *faults; /* each with its remedy */
    bool doubtful;     /* there are warnings beyond the routine ones */
    bool readable;
    LayerCounts layers; /* zeroed if they could not be chosen */
    int n_residues_without_hydrogens;
    GArray *clashes; /* of Clash; NULL unless it was readable */
    CutReview *cuts; /* NULL if no QM region could be cut out, and then the rest is not set */
    bool has_electrons, parity_fits;
    CostEstimate cost;
    char *level; /* with `gap`, if a gradient was computed */
    double gap;
} CheckResult;

void check_result_clear(CheckResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CheckResult, check_result_clear)

/* Fails with the first fault, if there is one. */
bool stage_check(const CheckOptions *options, Log *log, CheckResult *result, Error *error);
