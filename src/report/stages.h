/* Writes result.json and the figures of each stage of `mlmm all` into that stage's directory. */
#pragma once

#include "workflow/pipeline/context.h"

extern const StageObserver stage_reports;
