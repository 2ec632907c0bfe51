/* What every stage of a calculation is given: the calculator, and where its files go. */
#pragma once

#include "base/text.h"
#include "chem/bonds.h"
#include "opt/frames.h"
#include "workflow/geometry_files.h"
#include "workflow/model/calculator.h"

/* In e: more than this above the lowest levels is a leak. At 300 K one pair of levels reaches it
 * with a gap of 0.24 eV. */
#define MOST_EXCITED_ELECTRONS 0.02

/* What any stage leaves beside its own result, also when it fails. */
typedef struct {
    GPtrArray *files; /* names, under the task's directory */
    double gap;       /* HOMO-LUMO, as in QmAnalysis; NAN if no wavefunction was reviewed */
    double started;   /* on the clock of system_seconds */
    int gradients_before, hessian_gradients_before; /* the calculator's counts then */
} TaskOutput;

typedef struct {
    Calculator *calculator;
    Log *log;
    const CheckpointStore *checkpoints; /* may be NULL */
    GeometryPlace place;
    BondRule bonds;
    TaskOutput *output;
} Task;

/* For a stage that starts now. `calculator` may be NULL. */
TaskOutput task_output_new(const Calculator *calculator);

static inline void task_output_clear(TaskOutput *output) {
    g_clear_pointer(&output->files, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TaskOutput, task_output_clear)

static inline const System *task_system(const Task *task) {
    return task->calculator->model->system;
}

static inline Potential *task_potential(const Task *task) {
    return task->calculator->potential;
}

/* The length of a geometry, [n_atoms][3]. */
static inline size_t task_dimension(const Task *task) {
    return 3 * (size_t)task_potential(task)->n_atoms;
}

/* A checkpoint for a search that starts at x. */
Checkpoint *task_checkpoint(const Task *task, const char *kind, const double *x, Archiver archiver,
                            void *state);

/* The caller frees it. */
char *task_path(const Task *task, const char *name);
/* Adds a name to the output's files. */
void task_list_file(const Task *task, const char *name);

/* Writes and lists a file. */
bool task_write_text(const Task *task, const char *name, const GString *text, Error *error);
/* These write and list <stem>.xyz or <stem>_trj.xyz, and their PDB copies. */
bool task_write_geometry(const Task *task, const char *stem, const double *x, double energy,
                         Error *error);
bool task_write_frame(const Task *task, const char *stem, const Frames *frames, int index,
                      Error *error);
bool task_write_frames(const Task *task, const char *stem, const Frames *frames, Error *error);
/* After a failure, which is the one to report: writes last_good_geometry if it can. */
void task_write_last_good(const Task *task, const double *x, double energy);

/* The bond changes within the QM region, as a GArray of BondChange. */
GArray *task_bond_changes(const Task *task, const double *before, const double *after);
/* The same from the first frame to the last. */
GArray *task_bond_changes_along(const Task *task, const Frames *frames);
bool task_bonds_differ(const Task *task, const double *before, const double *after);

/* Reviews the last wavefunction, and notes its gap in the output. */
void task_review(const Task *task);
/* The same at x, for a gradient. */
bool task_review_at(const Task *task, const double *x, Error *error);

/* A frame's energy above the first one's, in kcal/mol. */
static inline double frames_kcal(const Frames *frames, int index) {
    return (frames_energy(frames, index) - frames_energy(frames, 0)) * KCAL_PER_HARTREE;
}
