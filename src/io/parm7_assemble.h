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
} Parm7Part;

/* The parts may have one source besides the first part's. It must have no torsions, and its atoms
 * meet the others by the rules of Lorentz and Berthelot. The result has no box and no cap. */
GString *parm7_assemble(const Parm7Part *parts, int n_parts, Error *error);
