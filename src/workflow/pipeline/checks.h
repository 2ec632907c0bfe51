/* The checks of `mlmm all`, and what to do about one that fails. */
#pragma once

#include "workflow/pipeline/context.h"

/* Records a check, and returns `passed`. One that fails keeps the run from being a success. Its
 * name starts with the step's tag, unless that is NULL. */
bool pipeline_check(Pipeline *pipeline, const ReactionStep *step, CheckKind kind, bool passed,
                    const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Is it the failure of one stage, which leaves others worth running? */
bool pipeline_may_go_on(const Error *error);
/* The same, and if so it becomes a failed check. */
bool pipeline_tolerate(Pipeline *pipeline, const ReactionStep *step, CheckKind kind,
                       const Error *error);

/* The first failed one of the kind that comes first; NULL if all passed. */
const PipelineCheck *first_failure(const PipelineResult *result);
const char *check_hint(CheckKind kind, const Model *model);
