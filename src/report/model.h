/* What every summary says of its model, its cost and its files. Here and in the rest of this layer,
 * a function adds its fields to the JSON object `summary`. */
#pragma once

#include "base/json.h"
#include "workflow/task.h"

/* The level, the embedding and the model's hash. */
void report_model(const Calculator *calculator, json_t *summary);
/* The same, with the gradients that the task spent, its HOMO-LUMO gap and its files. */
void report_task(const Task *task, json_t *summary);

/* The summary's `files`, which is made if it is not there. */
json_t *report_files(json_t *summary);
