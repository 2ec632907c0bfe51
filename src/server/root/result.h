/* The result of a cell, as its caller gets it. An outcome is what the worker or the server has to
 * say of a cell: any of error, error_type, timed_out, value, messages, canvases, state,
 * not_restored and data, which holds a tool's own fields. */
#pragma once

#include "server/root/capture.h"
#include "server/root/worker.h"

/* Texts are cut in the middle, and lists at the end, until the result's JSON is at most `max_bytes`
 * long. Whoever makes `data` must keep it short. */
json_t *result_compose(const json_t *outcome, Capture captures[N_STREAMS], size_t max_bytes);

/* An outcome that the server itself decides. */
json_t *outcome_of_failure(const char *type, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Adds a warning to an outcome's messages, in front of the others. */
void outcome_add_notice(json_t *outcome, const char *text);
/* Puts the lists of `earlier` in front of the outcome's, and gives it their state if it has none or
 * all was lost. */
void outcome_merge(json_t *outcome, const json_t *earlier);
