/* The lists of atom pairs and distances that --dist-freeze and --scan-lists take. */
#pragma once

#include "base/json.h"
#include "chem/structure.h"
#include "path/relaxed_scan.h"

typedef struct {
    int fewest, most; /* distances after the two atoms */
    const char *hint;
} TupleForm;

/* Each of `texts` is a literal or names a spec file. `base` is the number of the first atom unless
 * a spec says otherwise. Returns a GArray of DistanceTuple. */
GArray *tuples_from_texts(const json_t *texts, const Structure *structure, int base, TupleForm form,
                          Error *error);

/* The same for --dist-freeze, as a GArray of Restraint. `k` is in hartree / bohr^2. */
GArray *restraints_from_texts(const json_t *texts, const Structure *structure, int base, double k,
                              Error *error);
