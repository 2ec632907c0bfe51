/* The options that say what counts as a bond. */
#pragma once

#include "chem/bonds.h"
#include "options/settings.h"

bool bond_rule_read(const Settings *settings, BondRule *rule, Error *error);
