/* What all the parts of `mlmm all` work with. */
#pragma once

#include "workflow/dynamics/md.h"
#include "workflow/freq.h"
#include "workflow/irc.h"
#include "workflow/opt.h"
#include "workflow/pipeline/result.h"
#include "workflow/refine/trainer.h"
#include "workflow/scan/staged.h"
#include "workflow/single_point.h"
#include "workflow/tsopt.h"

/* Two states that should be one, and differ by more (kcal/mol), draw a warning. */
#define LARGE_DRIFT 1.0

typedef enum { MODE_PATH, MODE_SCAN, MODE_TS_GUESS, MODE_KNOWN_REACTION } PipelineMode;

/* The options of every stage, read before any is run. */
typedef struct {
    PipelineMode mode;
    bool with_ts, with_thermo, with_dft;
    bool along_tangent;
    ScanOptions scan;
    SplitOptions split;
    TsoptOptions tsopt;
    IrcStageOptions irc;
    OptOptions ends;
    FreqOptions freq;
    Level dft;
    RefineOptions refine;
    /* Of MODE_KNOWN_REACTION. Dynamics of no length leaves the structure as it is. */
    const struct KnownReaction *known;
    MdOptions dynamics;
    /* Where those stages write in the place of the output directory; each may be NULL. */
    const char *scan_directory, *ts_directory, *freq_directory, *dft_directory;
} PipelineOptions;

/* At which conformers are sampled and averaged, in hartree. */
static inline double ensemble_kt(const PipelineOptions *options) {
    return (options->with_thermo ? options->freq.thermo.temperature : 300) * HARTREE_PER_KELVIN;
}

/* Hears of each stage as it finishes, perhaps on several threads at once, so that its summary and
 * figures need not wait for the end of the run. */
typedef struct {
    bool (*scan)(const Task *task, const ScanOptions *options, const ScanResult *result,
                 Error *error);
    bool (*path)(const Task *task, const SegmentsResult *result, Error *error);
    bool (*tsopt)(const Task *task, const TsoptOptions *options, const TsoptResult *result,
                  Error *error);
    bool (*irc)(const Task *task, const IrcStageOptions *options, const IrcResult *result,
                Error *error);
    bool (*opt)(const Task *task, const OptOptions *options, const OptResult *result, Error *error);
    bool (*freq)(const Task *task, const FreqOptions *options, const FreqResult *result,
                 Error *error);
    bool (*dft)(const Task *task, const DftResult *result, Error *error);
} StageObserver;

typedef struct {
    Task task; /* in the output directory; without a calculator until the system is prepared */
    bool dry_run;
    PipelineResult *result;
    /* The rest is not needed to prepare. */
    const PipelineOptions *options;
    const StageObserver *observer;
    const double *x;  /* of the first structure */
    Calculator *dft;  /* pipeline_run sets it */
    Trainer *trainer; /* NULL without --refine */
    /* For the frequencies at each state, in the place of the task's; normally NULL. */
    Calculator *at_states[N_STATES];
} Pipeline;
