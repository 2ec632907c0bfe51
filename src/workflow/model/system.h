/* The atoms that a calculation is about, checked against their topology, with their layers and
 * electrons settled. A system has no positions: those are its state, and are passed beside it. */
#pragma once

#include "base/log.h"
#include "chem/layers.h"
#include "qmmm/link_atoms.h"

/* Lists of atoms are as "1,5,8-12". Whatever is not given is NULL. */
typedef struct {
    const char *input, *reference, *topology; /* paths */
    int frame;                                /* of the input, as io/frame_choice.h counts them */
    const Structure *alike; /* while loading: a whole structure, whose periodic images it follows */
    bool trust_order;       /* compare only the number of atoms with the topology */
    bool mm_only;           /* leave out the QM region and its electrons */

    bool detect_layers;
    const char *qm_pdb, *qm_atoms, *qm_selection;
    /* For a selection's bare "auto": as in a SelectionScope. */
    bool (*find_reacting)(const Structure *structure, const void *context, bool *mask,
                          Error *error);
    const void *reacting_context;
    const bool *region_alike; /* while loading: what the selection gave for `alike` */
    int qm_atoms_base;        /* the number of the first atom */
    double redrawn_radius;    /* bohr; if above 0, whole residues this near are the movable layer */
    double movable_cutoff;    /* bohr; NAN for none */
    const char *movable_mm_atoms, *hessian_mm_atoms, *frozen_mm_atoms;
    const char *held_atoms, *held_atoms_of_config;
    LinkMethod link_method;
    const char *const *expected_cuts; /* pairs of atoms, ended by NULL */

    bool has_charge, has_multiplicity;
    int charge, multiplicity;
    const char *ligand_charge;
    bool adjust_multiplicity; /* take the nearest that fits the electrons */
} SystemOptions;

typedef struct {
    SystemOptions options; /* whose texts must outlive it */
    Structure *structure;  /* with every element known; its `x` is NULL once it is loaded */
    Structure *reference;  /* of --ref-pdb, made whole; or NULL */
    Topology *topology;    /* NULL: the whole structure is the QM region */
    int *numbers;
    Layer *layers;
    bool *in_qm;
    bool *movable; /* not in the frozen layer, nor frozen by name */
    int n_frozen;
    bool has_environment; /* layers, a cutoff or lists said which MM atoms move */
    char *region_text;    /* what a selection came to, by names alone; else NULL */
    QmRegion *region;     /* NULL if only the force field is wanted */
    int charge, multiplicity;
} System;

/* Sets *x to the input's positions, [n_atoms][3] in bohr, which the caller frees. */
System *system_load(const SystemOptions *options, Log *log, double **x, Error *error);
void system_free(System *system);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(System, system_free)

/* Warns of each metal that has ligands on the other side of the QM boundary at x. */
void system_review_coordination(const System *system, const double *x, Log *log);

/* Its atoms at x. The result borrows from both. */
static inline Structure system_at(const System *system, const double *x) {
    Structure view = *system->structure;
    view.x = (double *)x;
    return view;
}

/* Sets the entries of `mask` that a list names, unless that is NULL. `option` names it in errors.
 */
bool select_listed(const char *list, const char *option, int base, int n_atoms, bool *mask,
                   Error *error);
