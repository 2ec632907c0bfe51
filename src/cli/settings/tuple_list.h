/* The lists of variables and their values that --dist-freeze and --scan-lists take. */
#pragma once

#include "options/settings.h"
#include "path/relaxed_scan.h"
#include "workflow/model/system.h"

typedef struct {
    int fewest, most; /* values after the atoms */
    const char *hint;
} TupleForm;

/* Each of `texts` is a literal or names a spec file. `base` is the number of the first atom unless
 * a spec says otherwise. Returns a GArray of ScanTuple. */
GArray *tuples_from_texts(const json_t *texts, const Structure *structure, int base, TupleForm form,
                          Error *error);

/* Sets the tuples' restraints and steps. The constant is in hartree / bohr^2 for a distance; an
 * angle's is as many eV / rad^2 as that is eV / angstrom^2. Steps are by VariableKind. */
void tuples_set_stiffness(GArray *tuples, double k, const double *max_steps);

/* From --dist-freeze, --one-based and --bias-k, as a GArray of Restraint. It prints them. */
GArray *restraints_read(const Settings *settings, const System *system, const double *x,
                        const Log *log, Error *error);

/* Refuses a variable that nothing can change. */
bool variable_check_movable(const System *system, const CollectiveVariable *variable, Error *error);
/* "atom 1 (C) to atom 5 (O)", or the variable's label. The caller frees it. */
char *variable_name(const System *system, const CollectiveVariable *variable);
