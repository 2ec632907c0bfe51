#include "cli/settings/bond_options.h"

#define LARGEST_FACTOR 3.0

bool bond_rule_read(const Settings *settings, BondRule *rule, Error *error) {
    *rule =
        (BondRule){settings_real(settings, "bond_factor"), settings_real(settings, "bond_margin"),
                   settings_real(settings, "bond_delta")};
    if (rule->factor > LARGEST_FACTOR)
        return fail(error, ERROR_USAGE, "the usual value is 1.2",
                    "the bond factor, %g, is above the limit of %g", rule->factor, LARGEST_FACTOR);
    return rule->margin < 1 || fail(error, ERROR_USAGE, "give a fraction below 1, such as 0.05",
                                    "with a bond margin of %g no atoms are bonded", rule->margin);
}
