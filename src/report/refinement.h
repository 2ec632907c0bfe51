/* What --refine adds to a summary. */
#pragma once

#include "base/json.h"
#include "workflow/pipeline/context.h"

/* Sets `upper_level`: which it is, and what it cost. The count of gradients takes in those of
 * further `conformers`, which may be NULL. */
void report_trainer(const Trainer *trainer, const GArray *conformers, json_t *summary,
                    GString *text);
/* Adds to the energies of a step that has been refined. */
void report_refinement(const Pipeline *pipeline, const ReactionStep *step, json_t *refined);
