/* The methods paragraph of `mlmm all`, with its sources. */
#pragma once

#include "base/json.h"
#include "workflow/pipeline/context.h"

/* Adds `methods` and `references`. */
void report_methods(const Pipeline *pipeline, json_t *summary);

/* For the paragraph of any other command. */
typedef struct {
    GString *text;
    json_t *references;
    unsigned cited; /* a bit for each source */
} Methods;

/* It starts with the model. */
Methods methods_begin(const Model *model);
/* Writes `before`, the method's name and its reference's number, if it has one that is new. */
void methods_cite(Methods *methods, const char *before, const char *method);
/* Moves it into the summary. */
void methods_end(Methods *methods, json_t *summary);
/* How the difference to the upper level of --refine was learnt. */
void methods_describe_training(Methods *methods, const Trainer *trainer, guint n_points);
