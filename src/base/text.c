#include "base/text.h"

#include <limits.h>
#include <math.h>
#include <string.h>

Span span_of(const char *text) {
    return (Span){text, strlen(text)};
}

Span span_trim(Span span) {
    while (span.length && g_ascii_isspace(span.data[0])) {
        span.data++;
        span.length--;
    }
    while (span.length && g_ascii_isspace(span.data[span.length - 1]))
        span.length--;
    return span;
}

Span span_slice(Span span, size_t start, size_t width) {
    start = MIN(start, span.length);
    return (Span){span.data + start, MIN(width, span.length - start)};
}

Span span_next_word(Span *rest) {
    Span text = span_trim(*rest);
    size_t length = 0;
    while (length < text.length && !g_ascii_isspace(text.data[length]))
        length++;
    *rest = span_slice(text, length, SIZE_MAX);
    return (Span){text.data, length};
}

Span span_next_field(Span *rest, char mark) {
    const char *end = memchr(rest->data, mark, rest->length);
    Span field = {rest->data, end ? (size_t)(end - rest->data) : rest->length};
    *rest = span_slice(*rest, field.length + 1, SIZE_MAX);
    return field;
}

bool span_equal(Span a, Span b) {
    return a.length == b.length && memcmp(a.data, b.data, a.length) == 0;
}

bool span_starts_with(Span span, const char *prefix) {
    size_t length = strlen(prefix);
    return span.length >= length && g_ascii_strncasecmp(span.data, prefix, length) == 0;
}

bool span_is(Span span, const char *text) {
    return span.length == strlen(text) && span_starts_with(span, text);
}

void span_copy(Span span, char *out, size_t size) {
    span = span_slice(span_trim(span), 0, size - 1);
    memcpy(out, span.data, span.length);
    out[span.length] = '\0';
}

/* Copies a span that holds only `allowed` characters, which keeps out nan, inf and hex. */
static bool copy_numeral(Span span, const char *allowed, char *out, size_t size) {
    span = span_trim(span);
    if (span.length == 0 || span.length >= size)
        return false;
    span_copy(span, out, size);
    return strspn(out, allowed) == span.length;
}

bool span_to_double(Span span, double *out) {
    char numeral[64];
    char *end = NULL;
    if (!copy_numeral(span, "0123456789+-.eEdD", numeral, sizeof numeral))
        return false;
    *out = g_ascii_strtod(g_strdelimit(numeral, "dD", 'e'), &end);
    return *end == '\0' && isfinite(*out);
}

bool span_to_int(Span span, int *out) {
    char numeral[16];
    char *end = NULL;
    if (!copy_numeral(span, "0123456789+-", numeral, sizeof numeral))
        return false;
    gint64 value = g_ascii_strtoll(numeral, &end, 10);
    *out = (int)value;
    return *end == '\0' && value >= -INT_MAX && value <= INT_MAX;
}

Lines lines_of(const GString *text) {
    Span whole = {text->str, text->len};
    return (Lines){span_slice(whole, span_starts_with(whole, "\xEF\xBB\xBF") ? 3 : 0, SIZE_MAX), 0};
}

bool lines_next(Lines *lines, Span *line) {
    Span rest = lines->rest;
    if (rest.length == 0)
        return false;
    size_t length = 0;
    while (length < rest.length && rest.data[length] != '\n' && rest.data[length] != '\r')
        length++;
    *line = (Span){rest.data, length};
    rest = span_slice(rest, length, SIZE_MAX);
    lines->rest = span_slice(rest, span_starts_with(rest, "\r\n") ? 2 : 1, SIZE_MAX);
    lines->number++;
    return true;
}

const char *text_last_line(char *text) {
    const char *newline = strrchr(g_strchomp(text), '\n');
    return newline ? newline + 1 : text;
}

bool words_contain(const char *words, const char *word) {
    Span rest = span_of(words ? words : "");
    for (Span next = span_next_word(&rest); next.length; next = span_next_word(&rest))
        if (span_is(next, word))
            return true;
    return false;
}

enum { N_EXAMPLES = 4 };

void examples_add(Examples *examples, const char *format, ...) {
    char *end = examples->text + examples->listed_length;
    size_t room = sizeof examples->text - examples->listed_length;
    if (++examples->count > N_EXAMPLES) {
        g_snprintf(end, room, " and %d more", examples->count - N_EXAMPLES);
        return;
    }
    va_list args;
    va_start(args, format);
    g_autofree char *item = g_strdup_vprintf(format, args);
    va_end(args);
    g_snprintf(end, room, "%s%s", examples->count > 1 ? ", " : "", item);
    examples->listed_length = strlen(examples->text);
}

bool text_to_bool(const char *text, bool *out) {
    *out = words_contain("true t yes y on 1", text);
    return *out || words_contain("false f no n off 0", text);
}

void text_append_list(GString *text, const char *heading, const GPtrArray *strings) {
    if (strings->len)
        g_string_append_printf(text, "\n%s\n", heading);
    for (guint i = 0; i < strings->len; i++)
        g_string_append_printf(text, "  - %s\n", (const char *)strings->pdata[i]);
}

void text_make_spaces_plain(GString *text) {
    size_t length = 0;
    for (size_t i = 0; i < text->len; i++) {
        bool no_break = text->str[i] == '\xC2' && text->str[i + 1] == '\xA0';
        text->str[length++] = (char)(no_break ? ' ' : text->str[i]);
        i += no_break;
    }
    g_string_truncate(text, length);
}
