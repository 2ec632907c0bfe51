/* Writes a topology that is made of parts of others. Every parameter stays as it was. */
#pragma once

#include "chem/topology.h"

/* The text must be one that parm7_parse made `topology` of. */
typedef struct {
    const GString *text;
    const char *path;
    const Topology *topology;
} Parm7Source;

typedef struct {
    const Parm7Source *source;
    const bool *kept; /* whole residues; a term that loses an atom is left out */
    int copies;
    /* The rest is for a part that is bonded to others, and of which there is one copy. */
    const int
        *joined; /* by atom that is not kept: the one of the result that it stands for, or -1 */
    /* Says which of its terms and excluded pairs are this part's, and not another's. */
    bool (*owns)(const int *atoms, int n_atoms, const void *context);
    const void *context;
} Parm7Part;

/* The parts may have one source besides the first part's. Its atoms meet the others by the rules of
 * Lorentz and Berthelot, but those of a bonded part take the first source's Lennard-Jones type
 * wherever that has an atom of the same Amber type. The result has no box and no cap. */
GString *parm7_assemble(const Parm7Part *parts, int n_parts, Error *error);
