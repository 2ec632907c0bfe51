/* The options and the state of a minimisation, which transition state searches and the nodes of a
 * path share. */
#pragma once

#include "base/checkpoint.h"
#include "opt/convergence.h"
#include "opt/local_model.h"

/* Energies that differ by less say nothing about a step, for the SCF converges no further. */
#define ENERGY_RESOLUTION 5e-8

typedef enum {
    MINIMISE_LBFGS, /* the Newton step of a model updated from the last few steps */
    MINIMISE_RFO,   /* the RFO step of a model updated from all of a usual run */
} MinimumMethod;

typedef struct {
    MinimumMethod method;
    Update update;
    int memory;        /* steps */
    bool memory_grows; /* to a step for each core atom, or a large QM region would crawl */
    Coordinates coordinates;
    bool microiterations;
    const Preset *preset;
    const Preset *micro_preset; /* NULL: follow `preset` */
    int max_cycles, max_micro_steps;
    double trust_start, trust_min, trust_max; /* bohr, for each atom */
    double min_step;                          /* bohr */
    bool reject_uphill;
    int plateau_window;      /* cycles; 0: never stop on a plateau */
    double plateau_range;    /* hartree */
    bool (*cancelled)(void); /* may be NULL */
} MinimumOptions;

typedef enum {
    MINIMUM_RUNNING,
    MINIMUM_CONVERGED,
    MINIMUM_OUT_OF_CYCLES,
    MINIMUM_STALLED
} MinimumStatus;

/* All that a minimisation knows between cycles. Arrays are [n_atoms][3], in atomic units. */
typedef struct {
    int n_atoms;
    MinimumStatus status;
    int n_cycles;
    int n_micro_steps;
    double *x; /* the last geometry accepted */
    double energy;
    double *gradient;
    Measures measures;  /* of that gradient, and of the step from there to `next` */
    double *next;       /* the geometry that the next cycle evaluates */
    double forecast;    /* the change of energy expected there */
    double step_length; /* the farthest that a modelled atom moves; 0 after a restart */
    double trust;
    double least_force; /* RMS: the lowest that was clearly below those before it */
    int progress_at;    /* the last cycle that brought such a force, or an energy not seen before */
    GArray *energies;   /* of double: `energy` after each cycle */
    size_t sample_dimension;
    GArray *samples; /* of Sample: the modelled part's gradients, oldest first */
    GArray *springs; /* of double, by atom: as overshoot.h finds them; or empty */
} Minimum;

Minimum *minimum_new(int n_atoms, const double *x);
void minimum_free(Minimum *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Minimum, minimum_free)

/* Carries on from x, with what has been learnt and the cycles that have been counted. */
void minimum_restart(Minimum *state, const double *x);

/* The parts of a cycle that other searches share. */
void minimum_add_sample(Minimum *state, const LocalModel *local, const MinimumOptions *options,
                        Sample sample);
void minimum_accept(Minimum *state, const Point *point);
/* How well to relax the low level (hartree / bohr), while the whole gradient is as given. */
double minimum_micro_limit(const MinimumOptions *options, const AtomSet *modelled,
                           const double *gradient);

typedef struct {
    double change;   /* of the energy, over the last step */
    bool restricted; /* the trust radius limited the coming step */
    bool climbs;     /* the search is for a transition state */
} CycleFacts;

/* Sets the measures and the status, once `next` is known. */
bool minimum_test_convergence(Minimum *state, const Potential *potential,
                              const MinimumOptions *options, CycleFacts facts, Error *error);

/* Has the energy stayed within the options' plateau? Otherwise a search stalls after so many cycles
 * without progress. */
bool minimum_is_on_plateau(const Minimum *state, const MinimumOptions *options);
enum { STALL_CYCLES = 28 };

/* Forgets all but the geometry, as for another surface. */
void minimum_forget(Minimum *state);

/* To restore a state, start from one that was made for the same geometry. */
void minimum_archive(Archive *archive, const Potential *potential, Minimum *state);
