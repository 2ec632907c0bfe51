/* --conformers: each further conformer is a run of `mlmm all` by itself, on a known reaction. Its
 * stages lie among the checkpoints until it ends, and then only its three states are kept. */
#pragma once

#include "cli/job.h"
#include "workflow/pipeline/prepare.h"

/* Before any search. */
bool conformers_check(const Job *job, const Pipeline *first, Error *error);
/* After the first has been judged. It sets that result's `conformers`, and judges it again. */
bool conformers_run(Job *job, Pipeline *first, const Preparation *preparation, Error *error);
