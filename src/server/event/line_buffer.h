/* Cuts a stream of bytes into lines. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    size_t limit; /* bytes in a line */
    /* `line` has no newline. It is NULL, once, for a line over the limit, which is not kept. */
    void (*on_line)(const char *line, size_t length, void *context);
    void *context;
    GString *partial;
    bool skipping;
} LineBuffer;

void line_buffer_feed(LineBuffer *buffer, const char *data, size_t length);
void line_buffer_clear(LineBuffer *buffer);
