/* --from: a command that goes on from a finished `mlmm all` takes its model from model.json there.
 * That has the options which defined the model, and names the files of the step that set the
 * barrier. */
#pragma once

#include "cli/calculation.h"
#include "workflow/pipeline/context.h"

/* After a run that found the three states of a step. */
bool earlier_model_save(const Settings *settings, const Pipeline *pipeline, Error *error);

/* For a task whose directory has the verified reactant, ts and product, and nothing else. x is
 * where its model was made. */
bool earlier_model_save_states(const Settings *settings, const Task *task, const double *x,
                               const Frames *states, Error *error);

/* It starts zeroed. */
typedef struct {
    char *directory;
    json_t *record;
    Job *job;
    Settings own; /* the job's, while it has a copy with the earlier options in it */
    bool changed; /* the user has set an option of the model */
} EarlierModel;

/* Gives the job that run's reactant as its input, and its options where the job has none. */
bool earlier_model_apply(EarlierModel *earlier, Job *job, const char *directory, Error *error);
/* Gives the job its own settings back. */
void earlier_model_clear(EarlierModel *earlier);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EarlierModel, earlier_model_clear)

/* From the reactant to the product. Fails if the files no longer give the model that they gave. */
Frames *earlier_model_path(const EarlierModel *earlier, const Calculation *calculation,
                           Error *error);

/* Did that run pass all its checks on the barrier? */
bool earlier_model_is_verified(const EarlierModel *earlier);
/* If its barrier was refined, says that what goes on from it is not. */
void earlier_model_warn_of_level(const EarlierModel *earlier, const Calculation *calculation);

/* Of a reaction with several steps, only that of the barrier's top is kept. Says so; or fails, if
 * the whole barrier is needed and starts before that step. */
bool earlier_model_check_step(const EarlierModel *earlier, bool needs_whole_barrier, Error *error);

/* The distinct conformers that it verified, or its only one. They are indexed from 0. */
int earlier_model_n_conformers(const EarlierModel *earlier);
int earlier_model_conformer_number(const EarlierModel *earlier, int index);
/* Starts a calculation on one, with forces on all atoms, and gives its three states. The job has
 * the settings that earlier_model_apply gave. */
Frames *earlier_model_open(const EarlierModel *earlier, int index, Job *job,
                           Calculation *calculation, Error *error);
