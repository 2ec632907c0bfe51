/* GFN2-xTB (Bannwarth, Ehlert and Grimme 2019) and GFN1-xTB in process, through tblite. Each SCF
 * starts from the last wavefunction; one that fails is retried in other ways, and its energy is
 * never used. */
#pragma once

#include "qm/counts.h"
#include "qmmm/potential.h"

enum { XTB_MAX_ATOMS = 2000, XTB_LAST_ELEMENT = 86 };

typedef struct {
    bool gfn1;
    int n_atoms;
    const int *numbers; /* copied */
    int charge;
    int multiplicity;
    bool one_thread;
    int max_iterations; /* of a first attempt at an SCF; 0 for the default */
    QmCounts *tally;    /* must outlive the potential */
} XtbOptions;

/* `x` is any sound geometry. */
Potential *xtb_new(const XtbOptions *options, const double *x, Error *error);

/* The HOMO-LUMO gap (hartree) of the last geometry that was evaluated alone. It is INFINITY if
 * there is no empty or no filled level. */
double xtb_last_gap(const Potential *potential);

/* The rest is shared with polarised.c, so that both libraries give one surface. */

/* Converges energies to 1e-8 hartree and densities to 2e-7, in every stage. */
#define XTB_ACCURACY 0.01
#define XTB_TEMPERATURE 300.0 /* K, of the Fermi smearing */
#define XTB_SCF_HINT                                                                               \
    "check the QM region's charge and multiplicity, and look for clashes and missing hydrogens"
enum { XTB_ITERATIONS = 250 };
extern const double xtb_cooling[]; /* K, ended by 0 */

bool xtb_check_plan(const XtbOptions *options, Error *error);
bool xtb_check_result(const XtbOptions *options, const Point *point, const double *charges,
                      Error *error);
int xtb_threads(const XtbOptions *options);
double xtb_gap(const XtbOptions *options, int n_orbitals, const double *levels,
               const double *occupations);
