/* The two libraries behind xtb.h, and what they share so that both give one surface. tblite is the
 * faster, but its C interface takes no point charges. An engine's data is its XtbOptions. */
#pragma once

#include "qm/engine_ops.h"
#include "qm/xtb.h"

/* Converges energies to 1e-8 hartree and densities to 2e-7. */
#define XTB_ACCURACY 0.01

extern const QmEngineOps tblite_ops, libxtb_ops;

int xtb_iterations(const XtbOptions *options, ScfAttempt attempt);
int xtb_threads(const QmEngine *engine);
/* These two set the error from a library's words. */
bool xtb_fail_scf(const char *complaint, Error *error);
void xtb_refuse_molecule(const char *complaint, Error *error);
/* Checks a converged point, and hands it the atomic charges. */
bool xtb_finish_point(const QmMolecule *molecule, const double *charges, QmPoint *point,
                      Error *error);
/* The levels rise, and each occupation is that of both spins. */
void xtb_analyse_orbitals(const QmMolecule *molecule, int n_orbitals, const double *levels,
                          const double *occupations, QmAnalysis *analysis);
