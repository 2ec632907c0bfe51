/* From the rows of options_system, options_level and options_bonds to typed options,
 * whose texts last as long as the settings. */
#pragma once

#include "cli/settings/bond_options.h"
#include "cli/settings/level_options.h"
#include "prep/structure_source.h"
#include "workflow/model/model.h"

/* But for `input` and `reference`, which some commands take as lists. */
SystemOptions system_options_read(const Settings *settings);
/* With them. */
SystemOptions system_options_of_input(const Settings *settings);

/* From options_source. */
StructureSource source_options_read(const Settings *settings, const char *input);

/* But for the level. */
ModelOptions model_options_read(const Settings *settings);
