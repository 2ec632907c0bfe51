/* A command line of `mlmm`, from its words to its exit code. */
#pragma once

#include "base/json.h"

/* `words` are the arguments after the program's name. Returns the exit code, and fills in `error`
 * unless that is 0. If a subcommand is started, a `summary` that is not NULL receives its own. */
int mlmm_main(char *const *words, json_t **summary, Error *error);
