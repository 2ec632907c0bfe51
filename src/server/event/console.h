/* The server's standard error. A thread does the writing, because some clients never read that
 * pipe, and a full one must not stop the server; what does not fit in the backlog is dropped. */
#pragma once

#include <glib.h>

/* Takes ownership of `text`. */
void console_write_take(GString *text);
/* Gives the backlog a moment to drain before the program ends. */
void console_flush(void);
