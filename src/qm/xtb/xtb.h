/* GFN2-xTB (Bannwarth, Ehlert and Grimme 2019) and GFN1-xTB (Grimme, Bannwarth and Shushkov 2017),
 * with the spin polarisation of spGFN (Neugebauer et al. 2023).
 *
 * The energy depends on the density matrix only through moments that are linear in it (basis.h):
 *
 *   E = G(x, moments) - T S
 *
 * integrals.h takes a density to its moments, and their potentials to a Fock matrix. functional.h
 * is G. scf.h makes the two consistent, and hessian.h differentiates the result twice. */
#pragma once

#include "qm/engine.h"

enum { XTB_MAX_ATOMS = 2000 };

typedef struct {
    bool gfn1;
    bool unpolarised;   /* an open shell has no spin energy, as in the original methods */
    int max_iterations; /* of a first attempt at an SCF; 0 for the default */
} XtbOptions;

/* Point charges interact with the shell charges by the method's own damped law, each with the
 * hardness of its element. */
QmEngine *xtb_engine_new(QmMolecule molecule, XtbOptions options, Error *error);
