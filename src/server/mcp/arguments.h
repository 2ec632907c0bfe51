/* Tool arguments as clients really send them: numbers, booleans and arrays as strings, and unset
 * options as null, "" or "null". */
#pragma once

#include "base/json.h"

/* A new object whose values have the types that the flat `schema` declares, with unset options
 * left out. Unknown, missing and unconvertible arguments are errors. `arguments` may be NULL. */
json_t *arguments_coerce(const json_t *schema, json_t *arguments, Error *error);
