/* The results of `mlmm screen`. */
#pragma once

#include "base/json.h"
#include "workflow/analysis/screen.h"

/* Writes the files too, and appends the ranking to `text`. `verified` is about the run of --from.
 */
bool report_screen(const Screen *screen, bool verified, json_t *summary, GString *text,
                   Error *error);

/* screen_files.c: screen.csv, screen.png and report.html, from the whole summary. */
bool screen_write_files(const Task *task, json_t *summary, Error *error);
