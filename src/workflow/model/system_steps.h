/* The steps of system_load, in order, while the structure still has the input's positions. A review
 * only warns, and returns what it found. */
#pragma once

#include "workflow/model/system.h"

typedef struct {
    Edge atoms;
    double distance; /* bohr */
} Clash;

/* What makes a link atom a poor substitute at a cut bond. */
typedef enum { CUT_POLAR, CUT_CONJUGATED, CUT_IN_RING, N_CUT_FAULTS } CutFault;
extern const char *const cut_fault_names[N_CUT_FAULTS];

typedef struct {
    bool faults[N_CUT_FAULTS];
} CutReview;

bool system_read_inputs(System *system, Log *log, Error *error);
bool system_choose_layers(System *system, Log *log, Error *error);
/* A part of that step, between the choice of the QM atoms and all that goes by distance. */
bool system_make_whole(System *system, Log *log, Error *error);
bool system_check_geometry(const System *system, Error *error);
/* The number of residues that lack hydrogens. It needs only the structure. */
int system_review_hydrogens(const System *system, Log *log);
/* A GArray of Clash. */
GArray *system_review_clashes(const System *system, bool frozen_too, Log *log);
bool system_cut_out_region(System *system, Error *error);
/* One for each link atom; the caller frees them. Each cut bond is printed at `level`. */
CutReview *system_review_cuts(const System *system, LogLevel level, Log *log);
bool system_count_electrons(System *system, Log *log, Error *error);

/* Of the QM region: the sum of the topology's charges, and the electrons with the link atoms'. */
double system_topology_charge(const System *system);
long system_n_electrons(const System *system);
