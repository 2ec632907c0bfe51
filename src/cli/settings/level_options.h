/* From the rows of options_level and options_dft to a level, whose texts last as long as the
 * settings. */
#pragma once

#include "options/settings.h"
#include "workflow/refine/trainer.h"

bool level_read(Level *level, const Settings *settings, Log *log, Error *error);
/* That of --refine, for a command with options_refine, over the `lower` one of level_read. */
bool refine_options_read(RefineOptions *options, const Settings *settings, const Level *lower,
                         const char *out_dir, Log *log, Error *error);
/* For single points. */
bool dft_level_read(Level *level, const Settings *settings, Error *error);
