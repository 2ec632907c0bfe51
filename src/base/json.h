/* Small conveniences over jansson. */
#pragma once

#include "base/error.h"

#include <jansson.h>

/* The one rule for names that are not UTF-8: they stay bytes wherever a file is opened, and become
 * text, with U+FFFD for what is not UTF-8, only where they are shown. So every text from outside
 * enters JSON through these. NULL gives null. */
json_t *json_text(const char *bytes);
json_t *json_text_sized(const char *bytes, size_t length);
json_t *json_text_list(char *const *words);
json_t *json_text_array(const GPtrArray *strings);
json_t *json_text_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Made absolute. */
json_t *json_path(const char *path);
/* Sets a member under any key, and takes ownership of the value. */
void json_set_by_text(json_t *object, const char *key, json_t *value);

/* Null for what is not finite. */
json_t *json_finite(double value);
/* Rounded to that many decimals. */
json_t *json_rounded(double value, int decimals);

/* A copy of an option's value, a scalar or a list, whose strings need not be UTF-8 yet. */
json_t *json_valid(const json_t *value);

/* The string at `key`, or NULL. */
const char *json_get_string(const json_t *object, const char *key);

/* The number at `key`, or 0. */
double json_get_number(const json_t *object, const char *key);

/* One line of compact JSON, which the caller frees. */
GString *json_to_line(const json_t *value);
size_t json_line_length(const json_t *value);

/* Writes indented JSON, whole or not at all. */
bool json_write(const char *path, const json_t *value, Error *error);
