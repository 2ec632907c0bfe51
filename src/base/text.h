/* Lines, fields and numbers, as every reader of users' files needs them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A view of bytes that somebody else owns. It need not end in NUL. */
typedef struct {
    const char *data;
    size_t length;
} Span;

/* For printf("%.*s", SPAN_ARG(span)); quotes at most 80 bytes. */
#define SPAN_ARG(span) (int)MIN((span).length, 80), (span).data

Span span_of(const char *text);
Span span_trim(Span span);
/* Up to `width` bytes from `start` (from 0); what lies beyond a short line is empty. */
Span span_slice(Span span, size_t start, size_t width);
/* Takes the next word, split at white space, off the front of `rest`. Empty at the end. */
Span span_next_word(Span *rest);
/* Takes what comes before the next `mark`, and the mark, off the front of `rest`. */
Span span_next_field(Span *rest, char mark);
bool span_equal(Span a, Span b);
/* These two ignore letter case. */
bool span_is(Span span, const char *text);
bool span_starts_with(Span span, const char *prefix);
/* Copies the trimmed span, cut to fit. */
void span_copy(Span span, char *out, size_t size);

/* The whole trimmed span must be one finite decimal number. Fortran's 1.0D+00 is accepted. */
bool span_to_double(Span span, double *out);
bool span_to_int(Span span, int *out);
/* true t yes y on 1, or false f no n off 0, in any case. */
bool text_to_bool(const char *text, bool *out);
/* Text that was copied from a web page has no-break spaces, which become plain ones. */
void text_make_spaces_plain(GString *text);

/* Walks text line by line, whatever the line ends, and past a byte-order mark. */
typedef struct {
    Span rest;
    size_t number; /* of the line last returned, from 1 */
} Lines;

Lines lines_of(const GString *text);
bool lines_next(Lines *lines, Span *line);

/* Cuts the white space off the end of `text`, and points to its last line. */
const char *text_last_line(char *text);

/* Is `word` one of the space-separated `words`, in any letter case? */
bool words_contain(const char *words, const char *word);

/* Of a list that ends with NULL. */
static inline guint strings_count(const char *const *strings) {
    return g_strv_length((char **)strings);
}

/* An empty GPtrArray of strings that it owns. */
static inline GPtrArray *strings_new(void) {
    return g_ptr_array_new_with_free_func(g_free);
}

/* The ending of a regular noun that follows this count. */
static inline const char *plural_ending(long count) {
    return count == 1 ? "" : "s";
}

/* Collects the first few of many things for a message: "a, b, c and 7 more". */
typedef struct {
    char text[768];
    int count;
    size_t listed_length;
} Examples;

void examples_add(Examples *examples, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends a heading and a bullet for each string, unless there is none. */
void text_append_list(GString *text, const char *heading, const GPtrArray *strings);
