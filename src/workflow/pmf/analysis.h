/* What the windows say so far, and how much longer each should run. */
#pragma once

#include "md/free_energy.h"
#include "workflow/pmf/survey.h"

typedef struct {
    Survey survey;
    Mbar *mbar;
    FreeEnergyProfile profile;
    /* The rest is set only if that has a top. */
    Estimate barrier, reaction_energy;
    double halves[2]; /* the barrier by the first half of each window's samples, and the second */
    double *variances[2]; /* by window of the survey: its parts of those two estimates' */
} PmfAnalysis;

/* At least one window must count, and all that do must have settled. */
PmfAnalysis pmf_analyse(const Umbrella *umbrella, const GPtrArray *windows);
void pmf_analysis_clear(PmfAnalysis *analysis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmfAnalysis, pmf_analysis_clear)

/* The error that the reaction energy may have, in units of the barrier's. */
#define REACTION_ENERGY_LATITUDE 2.0

bool pmf_halves_agree(const PmfAnalysis *analysis, double kt);
/* Raises the goals of the windows whose samples would lower the errors most, by at most `budget`
 * segments in all. Returns false if there is no need, or no budget. `target` is in hartree. */
bool pmf_allocate(const Umbrella *umbrella, const PmfAnalysis *analysis, double target, int budget);
