#pragma once

#include "base/json.h"

/* Writes block-style YAML, whole or not at all. */
bool yaml_write(const char *path, json_t *value, Error *error);
