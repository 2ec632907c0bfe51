/* What a reply shows of a summary. The file at `path` keeps all of it, with every digit. */
#pragma once

#include "base/json.h"

/* Rounds its numbers by their units, and leaves out what only repeats another field. */
void digest_summary(json_t *summary, const char *path);
/* Cuts the `summary` of the envelope, the least needed first, until the whole has `limit` bytes. */
void digest_fit(json_t *envelope, size_t limit, const char *path);
