/* From a tool's arguments to where and how its run is to go. */
#pragma once

#include "options/settings.h"

/* Adds the parameters of options_execution that this command's tool takes. */
void execution_add_properties(const Command *command, json_t *properties);

/* The server's settings with the call's on top, by the keys of options_execution. */
json_t *execution_choose(const Settings *server, const Command *command, const json_t *arguments,
                         Error *error);
