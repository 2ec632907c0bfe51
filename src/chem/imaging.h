/* Imaging: chooses for each atom of a periodic snapshot the image that makes one whole cluster of
 * it. docs/formats.md has the rules. */
#pragma once

#include "chem/structure.h"

typedef struct {
    const PeriodicBox *box;
    const Graph *bonds;   /* NULL: they are judged from distances */
    const bool *region;   /* what the rest gathers around; NULL: the largest molecule */
    const double *target; /* or else whole positions, to which each molecule goes nearest */
} ImagingOptions;

typedef struct {
    int n_atoms, n_molecules; /* that moved */
    int n_split;              /* of those molecules, the ones that were in pieces */
    /* What lay far from its place, which a box of about the right size shows too: */
    bool solute_was_away;  /* a part of the region, a chain or a ligand */
    bool solvent_was_away; /* solvent that belongs beside the region */
} Imaging;

/* Writes the positions to x, [n_atoms][3]. Atoms that stay keep their bits. */
Imaging imaging_apply(const Structure *structure, const ImagingOptions *options, double *x);

/* False if atoms fall on the images of others, so that it cannot be their box. */
bool imaging_box_fits(const Structure *structure, const PeriodicBox *box);

/* Do most atoms lie where `other` has them, but for box vectors? */
bool imaging_same_snapshot(const Structure *structure, const PeriodicBox *box, const double *other);
