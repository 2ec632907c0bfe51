/* Which files the options of a command name. Paths are absolute. */
#pragma once

#include "options/settings.h"

bool settings_name_input(const Settings *settings, const char *path);
/* By itself, by --out-prefix, by its directory, or as an input that is to be replaced in place. */
bool settings_name_output(const Settings *settings, const char *path);
