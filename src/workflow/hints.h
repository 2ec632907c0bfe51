/* What to do about a result that falls short. Each returns NULL for one that does not. */
#pragma once

#include "workflow/irc.h"
#include "workflow/opt.h"
#include "workflow/tsopt.h"

const char *opt_hint(const OptResult *result);
const char *tsopt_hint(const TsoptResult *result);
const char *irc_hint(const IrcResult *result);
const char *scan_hint(int n_unconverged);
const char *path_hint(bool converged);
