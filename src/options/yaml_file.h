/* YAML (and so JSON) files, read into jansson values. */
#pragma once

#include "base/json.h"

/* Every scalar stays a string, for the option that takes it knows its type; an empty value, ~ or
 * null gives null. A key that appears twice is an error. */
json_t *yaml_read(const char *path, Error *error);
/* The same for text that came from `origin`. */
json_t *yaml_parse(const char *text, const char *origin, Error *error);
