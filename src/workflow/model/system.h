/* What a calculation is about: a structure that has been checked against its topology, with its
 * layers and electrons settled. */
#pragma once

#include "base/log.h"
#include "chem/layers.h"
#include "options/settings.h"
#include "qmmm/link_atoms.h"

typedef struct {
    const char *input_path, *reference_path, *topology_path; /* the settings' */
    Structure *structure;                                    /* with every element known */
    Topology *topology; /* NULL: the whole structure is the model */
    int *numbers;
    Layer *layers;
    bool *in_qm;
    bool *movable; /* not in the frozen layer, nor frozen by name */
    int n_frozen;
    bool has_environment; /* layers, a cutoff or lists said which MM atoms move */
    QmRegion *model;      /* NULL if only the force field is wanted */
    int charge, multiplicity;
    bool trust_order; /* compare only the number of atoms with the topology */
} System;

/* From the rows of options_system. `mm_only` leaves out the model and its electrons. */
System *system_load(const Settings *settings, bool mm_only, Log *log, Error *error);
/* The same for one of a command's several inputs. `reference` may be NULL. */
System *system_load_file(const Settings *settings, const char *input, const char *reference,
                         bool mm_only, Log *log, Error *error);
void system_free(System *system);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(System, system_free)

/* The two halves of system_load_file. */
System *system_new(const char *input, const char *reference);
bool system_complete(System *system, const Settings *settings, bool mm_only, Log *log,
                     Error *error);

/* The steps of system_complete, in order. A review only warns, and returns what it found. */
bool system_read_inputs(System *system, const Settings *settings, Log *log, Error *error);
bool system_choose_layers(System *system, const Settings *settings, bool mm_only, Log *log,
                          Error *error);
bool system_check_geometry(const System *system, Error *error);
/* The number of residues that lack hydrogens. It needs only the structure. */
int system_review_hydrogens(const System *system, Log *log);
json_t *system_review_clashes(const System *system, bool frozen_too, Log *log);
bool system_cut_out_model(System *system, const Settings *settings, Error *error);
/* Each cut bond is printed at `level`. */
json_t *system_review_cuts(const System *system, LogLevel level, Log *log);
bool system_count_electrons(System *system, const Settings *settings, Log *log, Error *error);

/* Of the QM region: the sum of the topology's charges, and the electrons with the link atoms'. */
double system_topology_charge(const System *system);
long system_n_electrons(const System *system);

/* Sets the entries of `mask` that an atom-list option names, if it was given. */
bool select_by_option(const Settings *settings, const char *key, int base, int n_atoms, bool *mask,
                      Error *error);
/* The same for the atoms of the PDB file at `path`. */
bool select_by_file(const char *path, const Structure *structure, bool *mask, Error *error);
