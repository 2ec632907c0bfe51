/* `mlmm all`: the stages in one process, and the checks that decide whether to believe them. */
#pragma once

#include "cli/job.h"
#include "workflow/freq.h"
#include "workflow/irc.h"
#include "workflow/opt.h"
#include "workflow/path_splitting.h"
#include "workflow/scan.h"
#include "workflow/tsopt.h"

/* Two states that should be one, and differ by more (kcal/mol), are warned of. */
#define LARGE_DRIFT 1.0

typedef enum { MODE_PATH, MODE_SCAN, MODE_SADDLE } PipelineMode;

/* The settings of every stage, read before any is run. */
typedef struct {
    PipelineMode mode;
    bool with_saddle, with_thermo, with_dft;
    bool along_tangent;
    bool builds_topology; /* which pipeline_prepare has decided beforehand */
    GArray *parts;        /* of Settings: what the rest points into */
    ScanOptions scan;
    bool scan_endopt;
    SplitOptions split;
    TsoptOptions tsopt;
    IrcStageOptions irc;
    OptOptions ends;
    FreqOptions freq;
} PipelineOptions;

/* Which mode the options ask for. */
bool pipeline_mode(const Settings *settings, PipelineMode *mode, Error *error);
/* The caller clears it either way. It must then stay where it is. */
bool pipeline_plan_read(PipelineOptions *plan, const Settings *settings, const System *system,
                        Log *log, Error *error);
void pipeline_plan_clear(PipelineOptions *plan);

typedef struct {
    Job *job;
    PipelineOptions plan;
    Task task;      /* in the output directory; without a level until the system is ready */
    json_t *checks; /* in the summary: {name, passed, detail} */
    json_t *scenes; /* the report's animations */
    Frames *irc;    /* of every step, from its reactant to its product */
} Pipeline;

/* What a stage leaves behind. */
typedef struct {
    json_t *summary;
    Frames *frames; /* NULL before there is a level */
} Outcome;

void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

typedef struct {
    char *name;      /* unique in the run */
    char *directory; /* gets its files and result.json; NULL for the output directory */
    bool (*run)(const Pipeline *pipeline, const Task *task, const void *input, Frames *frames,
                Error *error);
    const void *input;
    const double *start; /* the geometry that its result depends on; may be NULL */
} Step;

/* Names a step of a segment, whose directory is segments/<name> unless the option `key` moves it.
 * `key` may be NULL. The caller clears the step. */
void step_place(Step *step, const Pipeline *pipeline, const char *key, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void step_clear(Step *step);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Step, step_clear)

/* Runs a stage, unless a checkpoint says that it has finished. Its warnings join the job's, and its
 * cost the summary's timings. The caller clears the outcome either way. */
bool pipeline_step(Pipeline *pipeline, const Step *step, Outcome *outcome, Error *error);

/* The same for two that do not depend on each other, side by side where that is faster. */
bool pipeline_two_steps(Pipeline *pipeline, const Step steps[2], Outcome outcomes[2], Error *error);

/* Records a check, and returns `passed`. One that fails keeps the run from being a success. */
bool pipeline_check(Pipeline *pipeline, bool passed, const char *name, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Cuts the pocket, builds the topology and writes the layers, as far as the options ask. Adds the
 * paths of the structures to calculate on to `inputs`, and leaves the topology and the charge in
 * the job's settings. A dry run writes nothing, so it may add none. */
bool pipeline_prepare(Pipeline *pipeline, json_t *inputs, Error *error);

/* One reactive step, as the path knows it. Without a path, `frames` holds the transition state
 * guess alone.
 */
typedef struct {
    json_t *entry; /* in post_segments, with its index and tag */
    const Frames *frames;
} Reaction;

/* Finds and verifies its transition state, and computes what was asked for at R, TS and P. A stage
 * that fails is a failed check; only what would stop every stage is an error. */
bool pipeline_refine(Pipeline *pipeline, const Reaction *reaction, Error *error);

/* The energies at `states` (R, TS, P) at each level that was asked for, into the entry. */
bool pipeline_levels(Pipeline *pipeline, const Reaction *reaction, const Frames *states,
                     Error *error);
/* The diagrams over all steps, the rate-limiting one and the reaction energy. */
bool pipeline_overview(Pipeline *pipeline, Error *error);

/* Is it the failure of one stage, which leaves others worth running? */
bool pipeline_may_go_on(const Error *error);
/* The same, and if so it becomes a failed check. */
bool pipeline_tolerate(Pipeline *pipeline, const char *name, const Error *error);

/* Adds the status, the verdict and the methods to the summary. */
void pipeline_judge(const Pipeline *pipeline, bool finished);

/* Adds an animation to the report. */
void pipeline_add_scene(Pipeline *pipeline, const char *title, const Frames *frames);

bool pipeline_write_report(Pipeline *pipeline, Error *error);
