/* Writes input files for Gaussian 16 and ORCA. */
#pragma once

#include "chem/topology.h"

typedef struct {
    int q1, m1;   /* the QM atom and the MM atom of a cut bond */
    double scale; /* the link atom's place along it; 0 leaves that to the program */
} OniomInputLink;

/* The texts go into the input file as they are. */
typedef struct {
    const Structure *structure;
    const Topology *topology;
    const bool *in_qm, *movable;
    const OniomInputLink *links;
    int n_links;
    int charge, multiplicity, total_charge, total_multiplicity;
    const char *method;
    bool electrostatic; /* embedding; else mechanical */
    int n_cores;
    const char *memory, *checkpoint; /* for Gaussian */
    const char *force_field;         /* for ORCA: the name of its file */
} OniomInputOptions;

/* Both append to `losses` a static phrase for each kind of term that the input file cannot carry.
 * For Gaussian, the topology must have its type names. */
GString *orca_compose(const OniomInputOptions *options, GPtrArray *losses);
GString *gaussian_compose(const OniomInputOptions *options, GPtrArray *losses);

/* The losses that both programs have. */
void oniom_input_list_losses(const Topology *topology, GPtrArray *losses);

typedef struct {
    double radius, depth; /* half of the minimum's distance, bohr; hartree */
} LennardJonesWell;
/* Between two Lennard-Jones types. */
LennardJonesWell lennard_jones_well(const Topology *topology, int first, int second);

/* The halves of gaussian_compose. */

/* By atom, the name of its type as Gaussian can take it. The strings are interned. */
const char **gaussian_types(const Topology *topology, const Graph *bonds);
/* An improper's atoms with the central one third, which tleap turns round to keep atom 1 off it. */
void gaussian_improper_atoms(const Term *term, const Graph *bonds, int atoms[4]);
const char *gaussian_link_type(const OniomInputOptions *options, const OniomInputLink *link);
void gaussian_append_parameters(GString *out, const OniomInputOptions *options, const Graph *bonds,
                                const char **types, GPtrArray *losses);
