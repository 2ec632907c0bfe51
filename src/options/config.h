/* --config FILE: settings from YAML. */
#pragma once

#include "options/settings.h"

/* Sets the options that were not typed. A section or key that no command has is refused. One of
 * another command is passed over, with a warning if this command reads its section. */
bool settings_read_config(Settings *settings, const char *path, Error *error);
