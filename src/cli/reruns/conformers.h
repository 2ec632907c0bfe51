/* --conformers: each further conformer is a rerun. */
#pragma once

#include "cli/job.h"
#include "workflow/pipeline/context.h"

/* Before any search. */
bool conformers_check(const Job *job, const Pipeline *first, Error *error);
/* After the first has been judged. It sets that result's `conformers`, and judges it again. */
bool conformers_run(Job *job, Pipeline *first, Error *error);
