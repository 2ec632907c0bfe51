/* Atoms with their names and positions. Atoms are indexed from 0 here, and from 1 in any text. */
#pragma once

#include "base/error.h"
#include "chem/geometry.h"
#include "chem/graph.h"
#include "chem/periodic_box.h"

enum { STRUCTURE_MAX_ATOMS = 5000000 };
#define FARTHEST_COORDINATE 1e6 /* angstrom */

/* The names are trimmed, and empty where the file gave none. */
typedef struct {
    char name[7];
    char residue_name[6];
    char residue_number[8]; /* text: large files wrap it, or write it in base 36 */
    char chain[5];
    char insertion[2];
    char altloc[2];
    char segment[5];
    int number; /* atomic number; 0 if the file does not say, and for an extra point */
    int model;  /* from 0; always 0 unless every model of a file was asked for */
    bool hetero;
    bool long_symbol;    /* the columns of its name say that the element has two letters */
    bool ends_chain;     /* a TER record follows */
    bool starts_residue; /* though its residue has the name and number of the one before */
    bool mm_only; /* by its topology an LES copy, or a particle with a mass that is no atom */
    double occupancy;
    double b_factor; /* NAN if the file does not say */
} Atom;

typedef struct {
    int n_atoms;
    Atom *atoms;
    double *x;            /* [n_atoms][3], bohr */
    int n_frames;         /* in the file, of which this is the first */
    GArray *extra_points; /* from a topology (extra_points.h); else NULL */
    bool *held;    /* [n_atoms], the QM atoms that an input file freezes; NULL if there are none */
    bool from_cif; /* its names came from mmCIF, and may not fit a PDB file */
    PeriodicBox box; /* of a simulation; a crystal's cell is none */
} Structure;

Structure *structure_new(int n_atoms);
void structure_free(Structure *structure);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Structure, structure_free)

/* An empty structure, to which up to `room` atoms may be appended. */
Structure *structure_with_room(int room);
/* Returns the new atom. */
Atom *structure_append(Structure *structure, const Atom *atom, Vec position);
void structure_append_range(Structure *structure, const Structure *from, int start, int end);
/* A copy of the atoms from `start` up to `end`. */
Structure *structure_slice(const Structure *structure, int start, int end);
/* A copy of the atoms of `mask`, which keeps the ends of chains. */
Structure *structure_subset(const Structure *structure, const bool *mask);

bool structure_has_names(const Structure *structure);
/* One past the last atom of the residue that holds `atom`. */
int structure_residue_end(const Structure *structure, int atom);
/* The same for its model. */
int structure_model_end(const Structure *structure, int atom);
/* The first atom of each residue, and then the number of atoms. The caller frees it. */
int *structure_residue_starts(const Structure *structure, int *n_residues);
/* The atom of this name, in any case, from `start` up to `end`; or -1. */
int structure_find(const Structure *structure, int start, int end, const char *name);

/* "atom 12 (CA of TYR A:285)", or "atom 12 (C)". Use as atom_label(s, i).text. */
typedef struct {
    char text[64];
} AtomLabel;
AtomLabel atom_label(const Structure *structure, int atom);

/* "TYR A:285". */
AtomLabel residue_label(const Atom *atom);

/* The pairs of atoms within `reach` (bohr) of each other, as a GArray of Edge with a < b. Meant for
 * a few angstrom: it stops at 100 pairs an atom, so that a file of zeros cannot fill the memory.
 * Atoms that are mm_only may lie anywhere, and are left out. */
GArray *structure_close_pairs(const Structure *structure, double reach);
/* Fails, naming them, if two atoms lie within 0.1 angstrom of each other. */
bool structure_check_overlap(const Structure *structure, Error *error);
