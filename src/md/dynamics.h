/* Molecular dynamics of a potential's movable atoms, in atomic units: velocity Verlet with multiple
 * time steps (r-RESPA; Tuckerman, Berne and Martyna 1992), and Langevin's thermostat in the middle
 * of each step (BAOAB; Leimkuhler and Matthews 2013).
 *
 * A trajectory advances in segments. Each starts its wavefunction and lists afresh, so it depends
 * on the state alone, and a run that is resumed gives the same bits. */
#pragma once

#include "base/checkpoint.h"
#include "chem/atom_set.h"
#include "md/constraints.h"
#include "md/wall.h"
#include "qmmm/collective_variable.h"
#include "qmmm/potential.h"

#define SEGMENT_TIME (200 * TIME_PER_FEMTOSECOND)

/* Each force group is evaluated at its own interval, which is a multiple of that before it. The far
 * group's is a cycle. */
typedef struct {
    double step;
    int every[N_FORCE_GROUPS]; /* in steps */
} TimeSteps;

typedef struct {
    const Topology *topology; /* for constraints and the wall; may be NULL */
    double step;              /* 0: the longest that is safe */
    /* For free energies, which masses do not change: hydrogens are heavier, and steps longer. */
    bool heavy_hydrogens;
    bool has_no_thermostat; /* steps are then shorter */
    double far_step;        /* 0: the usual one */
    const CollectiveVariable
        *coordinate; /* of a reaction, which the wall must not disturb; may be NULL */
} DynamicsOptions;

/* What the trajectories of one model share. It does not change. */
typedef struct {
    int n_atoms;
    AtomSet *movable;
    double *masses, *inverse_masses; /* by atom; 0 for a frozen one */
    Constraints *constraints;
    Wall wall;
    TimeSteps steps;
    double *base; /* the geometry that has the frozen atoms' places */
    bool has_high_level;
    bool *is_free; /* by atom: it does not hold the system in place */
    int n_rigid;   /* the motions of the system as a whole that this leaves */
} Dynamics;

Dynamics *dynamics_new(const Potential *potential, const double *x, DynamicsOptions options);
void dynamics_free(Dynamics *dynamics);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dynamics, dynamics_free)

static inline double dynamics_cycle_time(const Dynamics *dynamics) {
    return dynamics->steps.step * dynamics->steps.every[GROUP_FAR];
}

/* The nearest whole number of cycles, and at least 1. */
static inline int dynamics_cycles_in(const Dynamics *dynamics, double time) {
    return (int)CLAMP(round(time / dynamics_cycle_time(dynamics)), 1, G_MAXINT);
}

typedef struct {
    double *x, *v; /* of the movable atoms, compact */
    guint64 key;   /* of its random numbers */
    int n_cycles;
} MdState;

/* At x, with the constraints met and velocities from Maxwell's distribution. Those that would move
 * the system as a whole are left out. The caller clears the state either way. */
bool md_state_start(MdState *state, const Dynamics *dynamics, const double *x, double kt,
                    guint64 key, Error *error);
/* The same phase point, with other random numbers from there on. */
MdState md_state_branch(const MdState *state, const Dynamics *dynamics, guint64 key);
/* Takes away the momentum that a thermostat has given a free system. */
void md_state_stop_as_a_whole(MdState *state, const Dynamics *dynamics);
void md_state_clear(MdState *state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MdState, md_state_clear)
/* Reading fills a state that is zeroed or has its arrays. */
void md_state_archive(Archive *archive, const Dynamics *dynamics, MdState *state);
/* A new geometry of the whole system, but for extra points. */
double *md_state_geometry(const MdState *state, const Dynamics *dynamics);

/* Those that carry heat. Without a thermostat the momenta of a free system stay zero. */
int dynamics_degrees_of_freedom(const Dynamics *dynamics, bool has_thermostat);

/* The end of a cycle. */
typedef struct {
    const double *x;
    int n_cycles;
    double potential_energy, kinetic_energy;
    /* Half a step earlier. It is this that has Maxwell's distribution at a finite step. */
    double thermal_energy;
} MdSample;

typedef struct {
    double kt;
    double friction; /* 0: constant energy */
    int n_cycles;
    bool (*observe)(const MdSample *sample, void *context, Error *error); /* may be NULL */
    void *context;
    bool (*cancelled)(void); /* may be NULL */
    const Structure *names;  /* for the message about a step that blows up */
} MdSegment;

/* A failure leaves the state as it was. */
bool dynamics_advance(const Dynamics *dynamics, Potential *potential, const MdSegment *segment,
                      MdState *state, Error *error);
