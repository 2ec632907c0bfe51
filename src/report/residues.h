/* The results of `mlmm residues`. */
#pragma once

#include "base/json.h"
#include "workflow/analysis/residues.h"

#define MV_PER_CM_PER_AU 5142.20674763

/* Writes the files too, and appends the verdict to `text`. `states` are the first conformer's, and
 * `verified` is about the run that they come from. */
bool report_residues(const ResidueAnalysis *analysis, const Frames *states, bool verified,
                     json_t *summary, GString *text, Error *error);

/* residues_files.c: residues.csv, residues.png, the coloured structure, and from the whole summary
 * report.html. `order` is that of residues_ranked. */
bool residues_write_files(const ResidueAnalysis *analysis, const Frames *states, const int *order,
                          json_t *summary, Error *error);

static inline const Atom *residue_first_atom(const ResidueAnalysis *analysis, int residue) {
    return &task_system(analysis->task)->structure->atoms[analysis->residues[residue].start];
}

/* With mechanical embedding the first order is exact. */
static inline bool residue_is_exact(const ResidueAnalysis *analysis, int residue) {
    return analysis->residues[residue].recomputed || !analysis->task->calculator->model->charges;
}
