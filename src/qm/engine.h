/* The one interface to every high level. A geometry and optional point charges go in; the energy,
 * the gradient on atoms and charges, atomic charges and an analysis of the orbitals come out.
 * Everything is in bohr, hartree and e.
 *
 * An engine never changes, so threads share it. A state holds a wavefunction and scratch space, and
 * serves one thread. Retrying an SCF and sharing out a batch are written once, in engine.c. */
#pragma once

#include "base/checkpoint.h"

#include <stdatomic.h>

/* In this and the next, the arrays must outlive whatever is made from them. */
typedef struct {
    int n_atoms;
    const int *numbers; /* atomic numbers */
    int charge, multiplicity;
} QmMolecule;

/* They polarise the molecule, and do not interact with each other. */
typedef struct {
    int size; /* 0 in vacuum */
    const double *values;
    const int *numbers; /* the element that bears each, or 0; it sets xTB's damping */
} PointCharges;

typedef struct {
    const double *x; /* [n_atoms + n_charges][3]: the atoms, then the point charges */
    double energy;
    double *gradient;       /* the same shape; NULL for an engine without QM_HAS_GRADIENT */
    double *atomic_charges; /* [n_atoms]; may be NULL; filled only with QM_TAKES_CHARGES */
    bool in_trajectory;     /* one time step after the last, so that a guess can be extrapolated */
} QmPoint;

typedef struct {
    const CheckpointStore *checkpoints; /* keeps a finished Hessian; may be NULL */
    bool (*cancelled)(void);            /* may be NULL */
} QmHessianControl;

/* The second derivatives by the n atoms and by m of the point charges. The charges' own block is
 * their diagonal blocks, plus left' right from the polarisation. */
typedef struct {
    const double *x; /* as in a QmPoint */
    int n_charges;
    const int *charges; /* which of them */
    QmHessianControl control;

    double *gradient; /* as in a QmPoint */
    double *atoms;    /* [3n][3n] */
    double *coupling; /* [3n][3m] */
    double *diagonal; /* [m][3][3] */
    int rank;
    double *left, *right; /* [rank][3m] */
} QmHessian;

void qm_hessian_clear(QmHessian *hessian);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QmHessian, qm_hessian_clear)

typedef enum { POPULATION_MULLIKEN, POPULATION_LOWDIN, POPULATION_IAO, N_POPULATIONS } Population;
extern const char *const population_names[N_POPULATIONS];

/* What a wavefunction says beyond the energy. An engine leaves out what it does not have. */
typedef struct {
    double gap; /* HOMO-LUMO; INFINITY without an empty or a filled level; NAN without orbitals */
    double excited_electrons; /* that fractional occupations put above the lowest levels */
    double *charges[N_POPULATIONS], *spin_densities[N_POPULATIONS]; /* [n_atoms], or NULL */
    double *bond_orders; /* [n_atoms][n_atoms], or NULL */
    double spin_squared;
    int n_basis_functions;
    char **ecp_elements; /* symbols; may be NULL */
    bool used_low_memory;
} QmAnalysis;

void qm_analysis_clear(QmAnalysis *analysis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QmAnalysis, qm_analysis_clear)

/* Where an engine runs. Texts are empty for one in this process. */
typedef struct {
    char package[80];  /* with its version */
    char precision[8]; /* "fp32" or "fp64" */
    char gpu_name[80], cuda_version[16];
    double gpu_memory;                    /* GiB */
    double model_seconds, worker_seconds; /* so far: inside the model, and from request to reply */
} QmRuntime;

/* The work that has been done, which several states may count together. */
typedef struct {
    atomic_int n_gradients;
    atomic_int n_hessian_gradients; /* those of them that were spent on Hessians */
    atomic_int n_retried;           /* SCFs that needed a second way */
} QmCounts;

enum {
    QM_HAS_GRADIENT = 1 << 0,
    QM_HAS_HESSIAN = 1 << 1,
    QM_TAKES_CHARGES = 1 << 2,
    QM_SMEARS = 1 << 3,       /* its SCF has an electronic temperature */
    QM_IN_WORKER = 1 << 4,    /* which has threads of its own, and serves one call at a time */
    QM_BARE_COULOMB = 1 << 5, /* it feels point charges without xTB's damping */
};

typedef struct QmEngineOps QmEngineOps; /* qm/engine_ops.h */

typedef struct {
    const QmEngineOps *ops;
    void *data; /* that of its kind */
    QmMolecule molecule;
    unsigned traits;
} QmEngine;

void qm_engine_free(QmEngine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QmEngine, qm_engine_free)
QmRuntime qm_engine_runtime(const QmEngine *engine);

typedef struct QmState QmState;

/* `x` is any sound geometry of the atoms. The engine and the counts must outlive the state. */
QmState *qm_state_new(const QmEngine *engine, PointCharges charges, QmCounts *counts,
                      const double *x, Error *error);
/* An independent state that starts from the same wavefunction. */
QmState *qm_state_clone(const QmState *state, Error *error);
void qm_state_free(QmState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QmState, qm_state_free)
const QmEngine *qm_state_engine(const QmState *state);
/* The next SCF starts from scratch. */
void qm_state_forget(QmState *state);

/* One geometry leaves its wavefunction in the state. Each of a batch starts from the state's, which
 * stays as it is, so the results do not depend on the number of threads. An SCF that fails is
 * retried in other ways, and its energy is never used. */
bool qm_evaluate(QmState *state, QmPoint *points, size_t n_points, Error *error);
/* For an engine with QM_HAS_HESSIAN. The caller fills in what is asked, and clears the whole. */
bool qm_hessian(QmState *state, QmHessian *hessian, Error *error);

/* Of the last geometry that was evaluated alone. The caller clears the analysis. */
double qm_last_energy(const QmState *state);
QmAnalysis qm_analyse(const QmState *state);
