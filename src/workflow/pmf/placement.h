/* Where windows go, and how stiff they are. Each new one starts from a neighbour, and is aimed by
 * the slope that the neighbours have measured. `windows` is a GPtrArray of Window. */
#pragma once

#include "workflow/pmf/survey.h"

/* One at the reactant, and one at `top` unless that is NULL; or, unless `path` is NULL, a row of
 * them from its nearest frames. */
bool placement_begin(const Umbrella *umbrella, const Frames *path, const double *top,
                     GPtrArray *windows, Error *error);

/* Replaces a window that straddles the top by a stiffer one, fills gaps, and goes on outwards until
 * both basins are held. Returns whether it added any. */
bool placement_extend(const Umbrella *umbrella, GPtrArray *windows);

/* Does the free energy rise well above its minimum, at the reactant's end (0) or the product's? */
bool placement_holds_basin(const Umbrella *umbrella, const Survey *survey, int side);
