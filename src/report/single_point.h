/* The summaries of single points. */
#pragma once

#include "base/json.h"
#include "workflow/single_point.h"

void report_single_point(const Task *task, const SinglePointResult *result, json_t *summary);

/* What is known of a DFT calculation before its SCF. */
void report_dft_method(const Task *task, json_t *summary);
/* The rest, which it also writes as result.yaml. */
bool report_dft(const Task *task, const DftResult *result, json_t *summary, Error *error);
