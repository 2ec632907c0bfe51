/* A page of text, tables and pictures, which need no script. Whatever is given to it stays text.
 * plot/page.h and viewer.h add the figures that move. */
#pragma once

#include "base/json.h"

GString *document_new(const char *title, Error *error);
/* An element such as "h2", or "p class=verdict". */
void document_add(GString *page, const char *tag, const char *text);
/* `cells` ends with NULL. Those of the first row are headings, if `is_head`. */
void document_row(GString *page, bool is_head, const char *const *cells);
void document_end_table(GString *page);
/* A PNG file, which is written into the page. */
bool document_image(GString *page, const char *path, const char *description, Error *error);

/* The parts that every verdict has, from the summary's fields of those names. */
void document_verdict(GString *page, const json_t *summary);
void document_checks(GString *page, const json_t *summary, const GPtrArray *warnings);
void document_methods(GString *page, const json_t *summary);
