/* From the rows of options_level and options_dft to a level, whose texts last as long as the
 * settings. */
#pragma once

#include "options/settings.h"
#include "workflow/model/level.h"

bool level_read(Level *level, const Settings *settings, Log *log, Error *error);
bool dft_level_read(Level *level, const Settings *settings, Error *error);
