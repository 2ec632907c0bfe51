/* The high level of theory, with every default filled in. */
#pragma once

#include "qm/ml_potential.h"
#include "qm/pyscf.h"
#include "qm/xtb/xtb.h"

typedef enum { LEVEL_NONE, LEVEL_XTB, LEVEL_ML, LEVEL_DFT } LevelKind;

/* Its texts must outlive whatever is made from it. */
typedef struct {
    LevelKind kind;
    const char
        *backend; /* "gfn2", "gfn1", "uma", ..., "pyscf", or "custom" for an ASE calculator */
    const char
        *method; /* "GFN2-xTB", a model's name, "b3lyp/def2-svp", or a file's absolute path */
    bool method_is_file;
    bool gfn1;
    bool unpolarised; /* as in XtbOptions */
    MlOptions ml;
    PyscfOptions dft;
    bool is_default_dft; /* which is for main-group elements */
    const char *python;  /* the user's interpreter for a worker, or NULL */
    bool one_thread;
} Level;

/* Does xTB, as the level or as its embedding energy, add the energy of spin polarisation? */
static inline bool level_polarises_spin(const Level *level, int multiplicity, bool among_charges) {
    return multiplicity > 1 && !level->unpolarised &&
           (level->kind == LEVEL_XTB || (level->kind == LEVEL_ML && among_charges));
}

/* M06-2X was fitted to non-metals, so a metal that may have an open shell gets another default. */
void level_suit_elements(Level *level, QmMolecule molecule);
/* Finds what would stop an engine from starting, as far as that takes no time. */
bool level_check(const Level *level, QmMolecule molecule, bool among_charges, Error *error);
QmEngine *level_start_engine(const Level *level, QmMolecule molecule, bool among_charges,
                             const Log *log, Error *error);
