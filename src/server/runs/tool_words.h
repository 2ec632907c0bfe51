/* The engine's advice names flags and subcommands, where an agent has parameters and tools. */
#pragma once

#include "options/option.h"

/* NULL if this release has no such tool. */
const Command *command_of_tool(const char *tool);
/* The text in the words of the command's tool. The caller frees it. */
char *tool_words(const Command *command, const char *text);
