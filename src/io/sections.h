/* The %FLAG sections of a parm7 file, as arrays. Nothing is allocated on a header's word: a
 * section is read as it stands and then compared with the count that is expected of it.
 *
 * The first failure sticks: later reads return NULL, so that a caller may fetch several sections
 * and test once. */
#pragma once

#include "base/error.h"

typedef struct Sections Sections;
typedef struct {
    char text[5];
} SectionName;

/* `text`, `path` and `error` must outlive the result. */
Sections *sections_new(const GString *text, const char *path, Error *error);
void sections_free(Sections *sections);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sections, sections_free)

bool sections_failed(const Sections *sections);
bool section_exists(const Sections *sections, const char *flag);
/* The flags, in the file's order. */
const GPtrArray *sections_flags(const Sections *sections);
/* Appends a section as it stands, with its %FLAG line. */
void section_copy(const Sections *sections, const char *flag, GString *out);
/* The number of values, or 0 for a missing section. */
size_t section_count(Sections *sections, const char *flag);

/* The arrays belong to `sections`. */
const int *section_ints(Sections *sections, const char *flag, size_t count);
const double *section_reals(Sections *sections, const char *flag, size_t count);
const SectionName *section_names(Sections *sections, const char *flag, size_t count);

/* Records a fault in a section, and returns false. */
bool section_fail(Sections *sections, const char *flag, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
