/* A model at work: its engine, a potential with a wavefunction, and the count of what they spent.
 */
#pragma once

#include "qmmm/oniom.h"
#include "workflow/model/model.h"

typedef struct {
    const Model *model;
    OniomOptions oniom;
    QmEngine *engine; /* NULL for the force field alone, and in a dry run */
    QmState *state;   /* the engine's; it belongs to the potential */
    Potential *potential;
    QmCounts counts;
    bool is_twin; /* the engine and the workers are another calculator's */
} Calculator;

/* `movable` marks the atoms whose forces are wanted; it and the model must outlive the calculator.
 * `x` is a geometry to start from. In a dry run nothing is started, and the potential must not be
 * evaluated. Without QM_HAS_GRADIENT the potential is the low level alone, and only
 * calculator_energy gives the rest. */
Calculator *calculator_new(const Model *model, const bool *movable, const double *x, bool dry_run,
                           const Log *log, Error *error);
/* Another for a second thread, with a fresh wavefunction at x and counts of its own. */
Calculator *calculator_twin(const Calculator *calculator, const double *x, Error *error);
/* A twin with another engine for the same atoms, which the caller keeps. */
Calculator *calculator_with_engine(const Calculator *calculator, const Model *model,
                                   QmEngine *engine, const double *x, Error *error);
/* Frees a twin, and adds its counts to the calculator's. */
void calculator_absorb(Calculator *calculator, Calculator *twin);
void calculator_free(Calculator *calculator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Calculator, calculator_free)

/* How many pieces of work on it can usefully run at once. */
int calculator_concurrency(const Calculator *calculator);

/* In hartree; the total is real_mm - model_mm + model_high. With electrostatic embedding both terms
 * of the model include its interaction with the charges. */
typedef struct {
    double total, real_mm, model_mm, model_high;
} EnergyTerms;

/* Evaluates x. `gradient` is complete only if the engine has one. */
bool calculator_energy(Calculator *calculator, const double *x, double *gradient,
                       EnergyTerms *terms, Error *error);

/* Warns of signs that the last wavefunction is not to be trusted, and returns its HOMO-LUMO gap, as
 * in QmAnalysis. */
double calculator_review(const Calculator *calculator, Log *log);
