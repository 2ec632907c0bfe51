/* The summaries and figures of scans. */
#pragma once

#include "base/json.h"
#include "workflow/scan/staged.h"
#include "workflow/scan/table.h"

/* What is known before a scan of either kind, and the stages that a staged one has finished. */
void report_scan_options(const ScanOptions *options, json_t *summary);
void report_scan_stages(const Task *task, const ScanResult *result, json_t *summary);
/* All of a staged scan that came to its end. */
bool report_scan(const Task *task, const ScanOptions *options, const ScanResult *result,
                 json_t *summary, Error *error);

void report_grid_axes(const ScanOptions *options, const ScanTable *table, json_t *summary);
/* Draws the figures into `directory`, and lists them. */
bool report_grid(const ScanTable *table, ScanTableStyle style, const char *directory,
                 json_t *summary, Error *error);
