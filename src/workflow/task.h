/* What every stage of a calculation is given: the level, and where its results go. */
#pragma once

#include "chem/bonds.h"
#include "opt/frames.h"
#include "workflow/geometry_files.h"
#include "workflow/model/calculator.h"

typedef struct {
    Calculator *level;
    Log *log;
    const char *checkpoints; /* a directory; may be NULL */
    GeometryPlace place;
    BondRule bonds;
    json_t *summary; /* the stage adds its fields */
} Task;

static inline const System *task_system(const Task *task) {
    return task->level->system;
}

/* The length of a geometry, [n_atoms][3]. */
static inline size_t task_dimension(const Task *task) {
    return 3 * (size_t)task->level->potential->n_atoms;
}

/* Do two independent halves of a search, each on one thread, end sooner than one after the other on
 * all threads? */
bool task_splits_in_two(const Task *task);

/* A checkpoint for a search that starts at x. */
Checkpoint *task_checkpoint(const Task *task, const char *kind, const double *x, Archiver archiver,
                            void *state);

/* The caller frees it. */
char *task_path(const Task *task, const char *name);
/* Lists a file in the summary's `files`, under its name with `_` for `.`. */
void task_list_file(const Task *task, const char *name);

/* These write and list <stem>.xyz or <stem>_trj.xyz, and their companions. */
bool task_write_geometry(const Task *task, const char *stem, const double *x, double energy,
                         Error *error);
bool task_write_frame(const Task *task, const char *stem, const Frames *frames, int index,
                      Error *error);
bool task_write_frames(const Task *task, const char *stem, const Frames *frames, Error *error);
/* After a failure, which is the one to report: writes last_good_geometry if it can. */
void task_write_last_good(const Task *task, const double *x, double energy);

/* Draws and lists a profile of the frames' energies, above that of frame `zero`. */
bool task_plot_frames(const Task *task, const char *name, const char *x_label, const Frames *frames,
                      int zero, Error *error);

/* The bond changes within the QM region, as a GArray of BondChange. */
GArray *task_bond_changes(const Task *task, const double *before, const double *after);
bool task_bonds_differ(const Task *task, const double *before, const double *after);

/* Spends a gradient on level_review at x. */
bool task_review_at(const Task *task, const double *x, Error *error);
