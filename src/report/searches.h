/* The summaries and figures of minimisations, transition-state searches and IRCs. */
#pragma once

#include "base/json.h"
#include "workflow/irc.h"
#include "workflow/opt.h"
#include "workflow/tsopt.h"

void report_opt(const Task *task, const OptOptions *options, const OptResult *result,
                json_t *summary);
void report_tsopt(const Task *task, const TsoptOptions *options, const TsoptResult *result,
                  json_t *summary);
bool report_irc(const Task *task, const IrcStageOptions *options, const IrcResult *result,
                json_t *summary, Error *error);
