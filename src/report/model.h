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

/* A difference of energies, to a thousandth of a kcal/mol; null if there is none. */
static inline json_t *json_kcal(double hartree) {
    return isfinite(hartree) ? json_rounded(hartree * KCAL_PER_HARTREE, 3) : json_null();
}

/* An entry of `checks`. It takes the detail. */
static inline json_t *json_check(const char *name, bool passed, json_t *detail) {
    return json_pack("{s:s, s:b, s:o}", "name", name, "passed", passed, "detail", detail);
}

#define UNVERIFIED_SOURCE_HINT "first get `mlmm all --tsopt` to end in success"

/* The check that the run of --from was verified. */
static inline json_t *json_source_check(bool verified) {
    return json_check("source", verified,
                      json_string(verified ? "the run of --from passed its checks"
                                           : "the run of --from has no verified transition state, "
                                             "so its barrier may be wrong"));
}
