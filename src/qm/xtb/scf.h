/* The self-consistent field of one state: its wavefunction, and the cycles that converge it. */
#pragma once

#include "qm/engine_ops.h"
#include "qm/xtb/extrapolation.h"
#include "qm/xtb/integrals.h"

/* Below this, single precision saves too little. */
enum { FEWEST_ORBITALS_IN_SINGLE = 128 };

/* What the states of an engine share. */
typedef struct {
    Basis *basis;
    ShellPairs *shell_pairs;
    Dispersion *dispersion;
    int n_electrons[2]; /* by spin */
    bool polarised;
    int max_iterations;
} XtbMolecule;

typedef struct {
    const XtbMolecule *molecule;
    const Basis *basis;
    PointCharges charges;
    Integrals *integrals;
    Functional *functional;
    OrbitalWork work;
    Spins spins;
    Submatrix fock, density;
    double kt;
    double *potentials; /* those that the orbitals were made in */
    bool is_placed;     /* all this is of the wavefunction's geometry */

    /* The wavefunction, with the orbitals. */
    bool has_wavefunction;
    double *x; /* [n_atoms][3] */
    double *moments;
    Mixer mixer;
    Extrapolation history; /* of the trajectory that led here; no part of a copy */
} Scf;

Scf *scf_new(const XtbMolecule *molecule, PointCharges charges);
void scf_free(Scf *scf);
/* With a NULL `from` the wavefunction is forgotten. */
void scf_copy_wavefunction(Scf *to, const Scf *from);

/* From scratch, or at the last geometry again, the forces are good to 1e-9 hartree / bohr. After a
 * step they are good to about 2e-6, and better if it was short. */
bool scf_run(Scf *scf, ScfAttempt attempt, QmPoint *point, Error *error);

/* A new array of the potentials that one spin feels. */
double *scf_spin_potentials(const Scf *scf, int spin);
/* After a run: makes the orbitals the eigenvectors of the Fock matrix, and the levels exact. */
bool scf_diagonalise(Scf *scf, Error *error);
