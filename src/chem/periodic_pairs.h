/* Which atoms are close in a periodic system. */
#pragma once

#include "chem/structure.h"

typedef struct {
    int a, b;
    Vec image;       /* of b, which lies beside a; (0, 0, 0) if they are close as they lie */
    double distance; /* bohr */
} PeriodicPair;

/* A GArray of the pairs within `reach` (bohr; at most NARROWEST_BOX) among the atoms of `mask`,
 * with the limit of structure_close_pairs. */
GArray *periodic_pairs(const Structure *structure, const PeriodicBox *box, const bool *mask,
                       double reach);

/* Do the atoms leave no room in the box, as with a liquid? */
bool box_is_full(const Structure *structure, const PeriodicBox *box);
