/* Interactive pages: one file each, with its script and data inside, so that it works offline. */
#pragma once

#include "base/json.h"

/* `script` names a file of pages/, which finds `data` as `figure`. Takes ownership of `data`. */
bool page_write(const char *path, const char *script, json_t *data, Error *error);

/* The same for a page that is more than one figure: `frame` names its markup there. */
bool page_write_framed(const char *path, const char *frame, const char *script, json_t *data,
                       Error *error);

/* NAN becomes null. */
json_t *page_numbers(int n, const double *values);
json_t *page_colour(unsigned colour);
