/* Spends an upper level's gradients, within a budget, to learn how it differs from a model's own
 * level. docs/refinement.md describes the method. */
#pragma once

#include "qm/correction/gaussian_process.h"
#include "workflow/refine/training_set.h"
#include "workflow/task.h"

typedef struct {
    Level level; /* the upper one; of no kind if nothing is to be refined */
    int max_gradients;
    const char *directory; /* of the training points */
    const char *branch;    /* as in training_set_open; may be NULL */
} RefineOptions;

/* For a dry run: finds what would stop the upper level from starting, and writes nothing. */
bool refine_options_check(const RefineOptions *options, const Task *task, const double *x,
                          Error *error);

typedef struct {
    Calculator *lower; /* the task's */
    Model *upper_model;
    Calculator *upper;
    TrainingSet *set;
    Log *log;
    int n_reused;   /* points that were there at the start */
    int budget;     /* of gradients; a caller may lower it for a part of the work */
    double seconds; /* spent on the upper level */
    Hyperparameters hyper;
    guint tuned_at; /* the number of points then */
} Trainer;

/* Starts the upper level, and reads the points that earlier runs have left. The task's calculator
 * and log must outlive it. */
Trainer *trainer_new(const Task *task, const RefineOptions *options, const double *x, Error *error);
void trainer_free(Trainer *trainer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trainer, trainer_free)

static inline int trainer_spent(const Trainer *trainer) {
    return trainer->upper->counts.n_gradients;
}

static inline int trainer_left(const Trainer *trainer) {
    return trainer->budget - trainer_spent(trainer);
}

/* The training point at x. Unless it is known it costs a gradient, whatever the budget. */
const TrainingPoint *trainer_evaluate(Trainer *trainer, const double *x, PointLabel label,
                                      Error *error);
/* The same for a list of geometries, side by side where the upper level allows that. It appends
 * them to `points`, unless that is NULL. */
bool trainer_evaluate_list(Trainer *trainer, const GPtrArray *geometries, PointLabel label,
                           GPtrArray *points, Error *error);

/* All that a regression depends on: the set's first points, and the prior. */
typedef struct {
    guint n_points;
    Hyperparameters hyper;
} Knowledge;

/* The present one. There must be a point. */
Knowledge trainer_knowledge(Trainer *trainer);
/* The regression on that. Where that is too much to factorise,
 * it takes the points nearest to `focus`, or without one a wide spread. */
GaussianProcess *trainer_regress(const Trainer *trainer, Knowledge knowledge,
                                 const TrainingPoint *focus, Error *error);

/* A process's standard deviation at a geometry of the whole system, in hartree. */
double trainer_uncertainty(const Trainer *trainer, const GaussianProcess *process, const double *x);
/* The largest over the frames. */
double trainer_most_uncertainty(const Trainer *trainer, const GaussianProcess *process,
                                const Frames *frames);

typedef struct {
    double goal; /* hartree */
    int most;
    int batch; /* frames that are asked for between two regressions */
} Exploration;

/* Asks for the least sure of the frames, until all are good to the goal, the most have been asked
 * for, or the budget is spent. */
bool trainer_explore(Trainer *trainer, const Frames *frames, Exploration plan, Error *error);
