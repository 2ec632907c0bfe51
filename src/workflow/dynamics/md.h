/* The dynamics stage: one trajectory, with its file, its energies and its checkpoint. */
#pragma once

#include "md/dynamics.h"
#include "workflow/dynamics/reaction_watch.h"

#define MD_TRAJECTORY "trajectory.nc"

enum { MD_MOST_FRAMES = 1000000 };

/* In atomic units. */
typedef struct {
    double time, frame_interval;
    double warming_time; /* before the clock starts, under a strong thermostat */
    double kt, friction; /* without friction the energy is constant */
    DynamicsOptions dynamics;
    guint64 seed;
    GArray *restraints; /* of Restraint; may be NULL */
    bool allows_reactions;
} MdOptions;

typedef struct {
    double time, potential_energy, kinetic_energy;
    double kt; /* from the velocities half a step earlier */
} MdFrame;

typedef struct {
    TimeSteps steps;
    int n_constraints, n_degrees_of_freedom, n_solvent_held;
    double wall_radius;
    double time; /* that was reached */
    double mean_kt;
    double drift;   /* of the total energy, in hartree per unit of time: the slope of a line through
                       it */
    double *x;      /* the last geometry */
    GArray *frames; /* of MdFrame */
    char *reaction; /* the first bond change, and when; or NULL */
    bool stopped;   /* by that */
} MdResult;

void md_result_clear(MdResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MdResult, md_result_clear)

/* Writes MD_TRAJECTORY and final_geometry. After a step that blows up, the first holds the frames
 * so far, and last_good_geometry is written. */
bool stage_md(const Task *task, const double *x, const MdOptions *options, MdResult *result,
              Error *error);
