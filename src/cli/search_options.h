/* From the rows of options_minimiser and options_search to a search's settings. */
#pragma once

#include "opt/minimum.h"
#include "options/settings.h"

MinimumOptions minimum_settings(const Settings *settings);

/* Its parts that a transition state search shares: all but the method, and the trust radius. */
MinimumOptions search_settings(const Settings *settings);
void search_trust_read(const Settings *settings, MinimumOptions *search);

/* As --coord-type has it. */
const char *coordinates_name(Coordinates coordinates);
