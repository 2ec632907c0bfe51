/* The console log: each cell and its result on the server's standard error, in the layout of
 * root_mcp_server. */
#pragma once

#include <jansson.h>

/* `language` is "python" or "cpp". */
void cell_log_start(const char *language, const char *code);
void cell_log_end(const json_t *result);
