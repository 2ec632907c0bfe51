/* Which barrier a run stands for, and whether it is a success. */
#pragma once

#include "workflow/pipeline/context.h"

/* `finished` is false if an error cut the run short. */
void pipeline_judge(Pipeline *pipeline, bool finished);
