/* Pages: one file each, with its scripts and data inside, so that it works offline. */
#pragma once

#include "base/json.h"

/* For page_add_scripts: what the figures "lines" and "levels" need, and every other before its own.
 */
#define PLOT_SCRIPTS "libraries/plotly pages/common pages/plots"

/* It has its head and its style. */
GString *page_new(Error *error);
/* A script of pages/ draws each `kind` from its data. Takes ownership of `data`. */
void page_add_figure(GString *page, const char *kind, json_t *data);
/* They go last. The names are under share/retort, without ".js", and separated by spaces. */
bool page_add_scripts(GString *page, const char *names, Error *error);
/* A page that is one figure. */
bool page_write(const char *path, const char *kind, json_t *data, const char *scripts,
                Error *error);

/* NAN becomes null. */
json_t *page_numbers(int n, const double *values);
