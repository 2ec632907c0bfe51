/* What `mlmm all` found, and the checks that decide whether to believe it. */
#pragma once

#include "vib/thermo.h"
#include "workflow/basin.h"
#include "workflow/path/path_splitting.h"

/* Where several fail, the first of them is taken for the cause of the others. */
typedef enum {
    CHECK_ELECTRONS,
    CHECK_STRUCTURES,
    CHECK_PRODUCT,
    CHECK_REACTION,
    CHECK_RUN,
    CHECK_TS,
    CHECK_IRC,
    CHECK_STEREOCHEMISTRY,
    CHECK_MINIMA,
    CHECK_BASIN,
    CHECK_FREQUENCIES,
    CHECK_DFT,
    CHECK_REFINEMENT,
    CHECK_BARRIER,
    CHECK_PATH,
    CHECK_SCAN,
    CHECK_CONFORMERS,
    CHECK_REGION,
    CHECK_SITE,
    N_CHECK_KINDS
} CheckKind;

typedef struct {
    CheckKind kind;
    char *name, *detail;
    bool passed;
} PipelineCheck;

typedef struct {
    char *stage;
    double seconds;
    int n_gradients;
    bool restored; /* an earlier run had finished it */
} StageTiming;

typedef enum { STATE_REACTANT, STATE_TS, STATE_PRODUCT, N_STATES } ReactionState;
extern const char *const state_labels[N_STATES]; /* "R", "TS", "P" */
extern const char *const state_stems[N_STATES];  /* of their files */

/* In rising order of merit. */
typedef enum {
    ENERGY_POTENTIAL,
    ENERGY_GIBBS,
    ENERGY_DFT,
    ENERGY_GIBBS_DFT,
    ENERGY_REFINED,
    ENERGY_GIBBS_REFINED,
    N_ENERGY_KINDS
} EnergyKind;

static inline bool energy_is_gibbs(EnergyKind kind) {
    return kind == ENERGY_GIBBS || kind == ENERGY_GIBBS_DFT || kind == ENERGY_GIBBS_REFINED;
}

/* How far a step's states have come at the upper level of --refine. */
typedef struct {
    int n_gradients; /* that this run took for them */
    bool converged[N_STATES];
    double max_force[N_STATES];   /* hartree / bohr: the last that it gave for each */
    double uncertainty[N_STATES]; /* hartree; 0 once the energy is its own */
    double path_uncertainty;      /* hartree: the correction's largest along the IRC */
} Refinement;

/* From the path's start to the reactant that the IRC reaches. */
typedef struct {
    double energy;   /* hartree */
    double rms, max; /* bohr, over the movable atoms outside the core */
} Drift;

/* One reactive step. Its parts are filled in as far as the run gets. */
typedef struct ReactionStep {
    int index;              /* from 1, among all segments */
    char tag[32];           /* "seg_01" */
    const Segment *segment; /* NULL if there is only a guess of the transition state */

    bool searched; /* for the transition state */
    TsMethod method;
    GArray *imaginary; /* of double, 1/cm; NULL if the modes were not computed */

    /* These are set once the IRC has been followed. */
    char *irc_directory;
    Frames *irc;          /* from the reactant to the product */
    int irc_top;          /* the transition state's frame in it */
    double *mode;         /* [n_atoms][3]: the imaginary one */
    GArray *bond_changes; /* of BondChange, between those two */
    Drift drift;          /* with an IRC and a segment */

    bool basin_tested;
    BasinOutcome basin; /* with the searches of all its rounds */

    char *directory; /* of the states' files; NULL without states */
    Frames *states;
    double energies[N_ENERGY_KINDS][N_STATES]; /* hartree; NAN where there is none */
    Thermo thermo[N_STATES];                   /* with ENERGY_GIBBS */
    /* Added to those energies where steps are joined (hartree). It takes out what the environment
     * has gained by settling anew in each. */
    double offset;

    /* The same step at the upper level, whose energies are also among those above; or NULL. */
    struct ReactionStep *refined;
    Refinement refinement;
} ReactionStep;

static inline double step_offset(const ReactionStep *step, EnergyKind kind) {
    return kind >= ENERGY_REFINED ? step->refined->offset : step->offset;
}

static inline bool step_has_energies(const ReactionStep *step, EnergyKind kind) {
    const double *energies = step->energies[kind];
    return !isnan(energies[STATE_REACTANT] + energies[STATE_TS] + energies[STATE_PRODUCT]);
}

/* The number that the run stands for, from the best kind of energy that every step has. */
typedef struct {
    bool found;
    bool of_path; /* from the path's images, and not of any `kind` */
    EnergyKind kind;
    /* The step whose transition state lies highest above the lowest minimum before it, and that
     * height. */
    int segment;
    double barrier, reaction_energy; /* hartree */
} Headline;

typedef enum { PIPELINE_FAILED, PIPELINE_PARTIAL, PIPELINE_SUCCESS } PipelineStatus;

typedef struct {
    GArray *checks;      /* of PipelineCheck */
    GArray *timings;     /* of StageTiming */
    SegmentsResult path; /* its `whole` is NULL if there is none */
    GPtrArray *steps;    /* of ReactionStep */
    GArray *conformers;  /* of Conformer, this run first; NULL without --conformers */
    GArray *regions;     /* of RegionTrial, the same; NULL without --converge-region */
    bool judged;         /* the rest is set */
    bool finished;       /* no error cut the run short */
    Headline headline;
    PipelineStatus status;
    const char *hint; /* what to do, unless it is a success */
    /* The stages' warnings that have been printed, and those in the run's own list (log_is_news).
     */
    GPtrArray *printed, *listed;
} PipelineResult;

PipelineResult pipeline_result_new(void);
void pipeline_result_clear(PipelineResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PipelineResult, pipeline_result_clear)

ReactionStep *pipeline_result_add_step(PipelineResult *result, int index, const Segment *segment);
/* That of the headline, if it has its three states; else NULL. */
const ReactionStep *pipeline_limiting_step(const PipelineResult *result);
/* The inner peak of a path that rises most above the frames before it, or else its highest frame.
 * An environment that settles along the way can leave the reaction's peak below the path's start.
 */
int path_peak(const Frames *path);
/* The start, that peak and the end. */
Frames *path_states(const Potential *potential, const Frames *path);
/* As segments_profile, over the refined steps; NULL unless each has that kind of energy. */
GArray *pipeline_profile(const PipelineResult *result, EnergyKind kind);
