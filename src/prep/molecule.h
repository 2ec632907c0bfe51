/* A Lewis structure with positions. Hydrogens are counted on the atoms that bear them, until
 * molecule_place_hydrogens makes atoms of them. Bonds to metals are ionic, and are not listed. */
#pragma once

#include "chem/structure.h"

enum { MOST_BONDS = 8 };

typedef struct {
    Atom atom;
    Vec position; /* bohr */
    int source;   /* its index in the structure that it came from; -1 if it was built */
    int residue;  /* likewise; -1 in a cap */
    int hydrogens, formal;
    int given; /* how many of its hydrogens the input has */
    int n_bonds, partners[MOST_BONDS], orders[MOST_BONDS];
    bool settled; /* no proton may come or go */
    int metal;    /* the atomic number of the nearest metal that it binds, or 0 */
    Vec to_metal;
} MoleculeAtom;

typedef struct {
    int n_atoms;
    MoleculeAtom *atoms; /* moves when one is added */
} Molecule;

void molecule_clear(Molecule *molecule);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Molecule, molecule_clear)

int molecule_add(Molecule *molecule, MoleculeAtom atom);
/* Makes the bond or changes it; the order 0 removes it. False if an atom has no room for another.
 */
bool molecule_set_order(Molecule *molecule, int a, int b, int order);
/* 0 if there is no bond. */
int molecule_order(const Molecule *molecule, int a, int b);
/* The orders of its bonds beyond single, summed. */
int molecule_pi(const Molecule *molecule, int atom);
/* Its neighbours of an element (0: any); if `unsaturated`, only those with a multiple bond. */
int molecule_count_near(const Molecule *molecule, int atom, int number, bool unsaturated);
/* Has it three neighbours, in one plane with it? */
bool molecule_is_flat(const Molecule *molecule, int atom);
Graph *molecule_graph(const Molecule *molecule);

/* Moves the positive charge of `atom` along alternating bonds to one that `accepts` it, and returns
 * that; or changes nothing, and returns -1. */
int molecule_pass_charge(Molecule *molecule, int atom, bool (*accepts)(const MoleculeAtom *));
/* Joins the opposite charges that resonance can join. */
void molecule_cancel_charges(Molecule *molecule);

/* Builds an atom of the same residue on `parent`, in its next free direction, under a name that the
 * residue does not have: `name` if possible, which may be NULL. */
int molecule_grow(Molecule *molecule, int parent, int number, const char *name);
/* Builds those that are still counted. */
void molecule_place_hydrogens(Molecule *molecule);
