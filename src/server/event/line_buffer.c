#include "server/event/line_buffer.h"

#include <string.h>

static void take(LineBuffer *buffer, const char *data, size_t length, bool ends_line) {
    if (!buffer->skipping &&
        length + (buffer->partial ? buffer->partial->len : 0) > buffer->limit) {
        line_buffer_clear(buffer);
        buffer->skipping = true;
        buffer->on_line(NULL, 0, buffer->context);
    }
    if (buffer->skipping) {
        buffer->skipping = !ends_line;
        return;
    }
    if (!buffer->partial)
        buffer->partial = g_string_sized_new(length);
    g_string_append_len(buffer->partial, data, (gssize)length);
    if (ends_line) {
        g_autoptr(GString) line = g_steal_pointer(&buffer->partial);
        buffer->on_line(line->str, line->len, buffer->context);
    }
}

void line_buffer_feed(LineBuffer *buffer, const char *data, size_t length) {
    for (const char *end = data + length; data < end;) {
        const char *newline = memchr(data, '\n', (size_t)(end - data));
        take(buffer, data, (size_t)((newline ? newline : end) - data), newline != NULL);
        data = newline ? newline + 1 : end;
    }
}

void line_buffer_clear(LineBuffer *buffer) {
    if (buffer->partial)
        g_string_free(g_steal_pointer(&buffer->partial), TRUE);
    buffer->skipping = false;
}
