/* report.html of `mlmm all`. */
#pragma once

#include "base/json.h"
#include "workflow/pipeline/context.h"

/* The summary must be whole. */
bool report_page(const Pipeline *pipeline, const json_t *summary, Error *error);

/* page_tables.c: its sections of figures. Each adds nothing if the run did not get that far. */
void page_add_conformers(GString *page, const json_t *summary);
void page_add_energies(GString *page, const json_t *summary);
void page_add_regions(GString *page, const json_t *summary);
void page_add_distances(GString *page, const Pipeline *pipeline);
void page_add_timings(GString *page, const json_t *summary);
