/* The protons of a residue that has no template, from rough pKa values of its groups. */
#pragma once

#include "prep/molecule.h"

typedef struct {
    double ph;
    const int *charge; /* that the residue must get; NULL: what its hydrogens or the pH imply */
} ProtonOptions;

typedef struct {
    bool by_ph;       /* a group that can titrate had its state chosen */
    bool is_doubtful; /* and its pKa is near the pH */
} ProtonChoice;

/* Changes the hydrogens and formal charges of the residue's atoms that are not settled. Hydrogens
 * that are given stay. False if no choice has the charge. */
bool protons_choose(Molecule *molecule, int residue, const ProtonOptions *options,
                    ProtonChoice *choice);
