/* The summary of `droplet`. */
#pragma once

#include "base/json.h"
#include "prep/solvent/droplet.h"

void report_droplet(const DropletResult *result, json_t *summary);
