/* What the windows say so far, and how much longer each should run. */
#pragma once

#include "md/free_energy.h"
#include "workflow/pmf/survey.h"

typedef struct {
    Survey survey;
    Mbar *mbar;
    double barrier, reaction_energy; /* at the top of the common profile; NAN if that has none */
} ReplicaAnalysis;

typedef struct {
    Survey survey; /* of all replicas together, as are the next two */
    Mbar *mbar;
    FreeEnergyProfile profile;
    int n_replicas;
    ReplicaAnalysis *replicas;
    /* The rest is set only if the profile has a top. */
    Estimate barrier, reaction_energy; /* each with the larger of its two variances: */
    double within[2], between[2]; /* from the windows' own samples, and from the replicas' spread */
    double halves[2]; /* the barrier by the first half of each window's samples, and the second */
    double *variances[2]; /* by window of the survey: its parts of `within` */
} PmfAnalysis;

/* At least one window of each replica must count, and all that do must have settled. */
PmfAnalysis pmf_analyse(const Umbrella *umbrella, const GPtrArray *replicas);
void pmf_analysis_clear(PmfAnalysis *analysis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmfAnalysis, pmf_analysis_clear)

/* A new array of the standard error of each point of the profile. */
double *pmf_profile_errors(const Umbrella *umbrella, const PmfAnalysis *analysis);

/* The error that the reaction energy may have, in units of the barrier's. */
#define REACTION_ENERGY_LATITUDE 2.0

bool pmf_halves_agree(const PmfAnalysis *analysis, double kt);
/* Raises the goals of the windows whose samples would lower the errors most, by at most `budget`
 * segments in all. Returns false if there is no need, or no budget. `target` is in hartree. */
bool pmf_allocate(const Umbrella *umbrella, const PmfAnalysis *analysis, double target, int budget);
/* How many more replicas the spread between them asks for. */
int pmf_replicas_wanted(const PmfAnalysis *analysis, double target);
