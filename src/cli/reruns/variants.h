/* The work list of `mlmm screen`: a rerun for each variant in each conformer. */
#pragma once

#include "cli/settings/earlier_model.h"
#include "workflow/analysis/screen.h"

/* Fills in the screen's runs, and writes their structures under variants/. A task of a job array
 * leaves only the checkpoints of its share. */
bool variants_run(Job *job, const EarlierModel *earlier, const MutationLibrary *library,
                  Screen *screen, Error *error);
