/* GFN2-xTB (Bannwarth, Ehlert and Grimme 2019) and GFN1-xTB in this process. */
#pragma once

#include "qm/engine.h"

enum { XTB_MAX_ATOMS = 2000, XTB_LAST_ELEMENT = 86 };

typedef struct {
    bool gfn1;
    /* The engine takes point charges. They interact with the shell charges by xTB's own damped law,
     * each with the hardness of its element. */
    bool among_charges;
    bool one_thread;
    int max_iterations; /* of a first attempt at an SCF; 0 for the default */
} XtbOptions;

QmEngine *xtb_engine_new(QmMolecule molecule, XtbOptions options, Error *error);
