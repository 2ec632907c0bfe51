/* --converge-region: each larger QM region is a rerun from the transition state of the last. */
#pragma once

#include "cli/job.h"
#include "workflow/pipeline/context.h"

/* Before any search. */
bool regions_check(const Job *job, const Pipeline *first, Error *error);
/* After the first has been judged. It sets that result's `regions`, and judges it again. */
bool regions_run(Job *job, Pipeline *first, Error *error);
