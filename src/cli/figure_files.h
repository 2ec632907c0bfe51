/* The files of a utility that draws one figure. */
#pragma once

#include "cli/job.h"

typedef bool (*FigureWriter)(const void *figure, const char *path, Error *error);

/* Fails unless each of `paths`, which ends with NULL, ends in one of `suffixes`. */
bool figure_check_all(const char *const *paths, const char *suffixes, Error *error);

/* Writes the figure to each, and lists them in the summary under `files`. `image` names a PNG among
 * them; if there is none and the server wants the summary, it names one drawn for the reply. */
bool figure_write_all(Job *job, const char *const *paths, FigureWriter write, const void *figure,
                      Error *error);
