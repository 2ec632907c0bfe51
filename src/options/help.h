/* A command's rows as text for people. Returned strings belong to the caller. */
#pragma once

#include "options/option.h"

/* The help sentence, with the unit, the choices and the default. */
char *help_describe(const Option *option);
/* The same for an agent, about the row's parameter with this index, whose schema has the choices.
 * NULL if its `brief` is empty. */
char *help_describe_parameter(const Option *option, size_t index);
/* The flags, with a placeholder for the value. The row must have some. */
char *help_synopsis(const Option *option);

/* Is -h, --help or --help-advanced among the words? If so, prints that help to stdout. */
bool help_if_asked(const char *program, const Command *command, char *const *words);
