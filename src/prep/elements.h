/* Fills in the element column of a PDB or mmCIF file, from the atoms' names. */
#pragma once

#include "base/error.h"
#include "base/log.h"
#include "chem/element.h"

typedef struct {
    const char *input, *output;
    bool overwrite; /* the elements that the file has */
    bool dry_run;
} ElementOptions;

typedef struct {
    int n_atoms, n_assigned, n_unassigned;
    int counts[ELEMENT_LAST + 1]; /* by atomic number */
} ElementResult;

bool stage_elements(const ElementOptions *options, Log *log, ElementResult *result, Error *error);
