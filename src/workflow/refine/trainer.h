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

/* The regression on what is known, which must be something. Where that is too much to factorise,
 * it takes the points nearest to `focus`, or without one a wide spread. */
GaussianProcess *trainer_regress(Trainer *trainer, const TrainingPoint *focus, Error *error);

/* A process's standard deviation at a geometry of the whole system, in hartree. */
double trainer_uncertainty(const Trainer *trainer, const GaussianProcess *process, const double *x);
/* The frame where that is largest. */
int trainer_least_sure(const Trainer *trainer, const GaussianProcess *process, const Frames *frames,
                       double *uncertainty);
/* Asks for the least sure of the frames, until all are good to `goal` (hartree), `most` have been
 * asked for, or the budget is spent. */
bool trainer_explore(Trainer *trainer, const Frames *frames, double goal, int most, Error *error);
