/* Bond changes in the words of logs and summaries. `changes` is a GArray of BondChange. */
#pragma once

#include "chem/bonds.h"
#include "qmmm/collective_variable.h"
#include "workflow/model/system.h"

/* The changes within the QM region, outside which the force field lets no bond change. The contacts
 * of an alkali or alkaline earth ion are not bonds, nor is that of a metal with a ligand's
 * hydrogen. */
GArray *bond_changes_in_region(const System *system, BondRule rule, const double *before,
                               const double *after);

/* "Bond formed (1):\n  - O14-H106 : 1.502 Å --> 1.011 Å\nBond broken: None", with `base` the number
 * of the first atom. The caller frees it. */
char *bond_changes_text(const GArray *changes, const int *numbers, int base);
/* "forms C41-C62 (C1-C9 of CHO 7), breaks ...", or "no bond changes". The caller frees it. */
char *bond_changes_line(const GArray *changes, const System *system);
/* "C12-O45". The caller frees it. */
char *bond_label(const BondChange *change, const int *numbers, int base);

/* "C12–O45", counted from 1. */
typedef struct {
    char text[32];
} PairLabel;
PairLabel pair_label(const System *system, const int atoms[2]);
/* The same, and then the atoms' names if they have any. The caller frees it. */
char *pair_label_with_names(const System *system, const int atoms[2]);
/* The same for a distance, "C1–C2–O3" for an angle, and "r(C1–O2) − r(C1–C5)" for a combination.
 * The caller frees it. */
char *variable_label(const System *system, const CollectiveVariable *variable);

/* Marks the atoms of `changes` in a mask over the system's atoms. */
void bond_changes_mark(const GArray *changes, bool *mask);
/* Warns once of each cut bond that is the first, second or third bond out from an atom of the mask
 * `reacting`: a link hydrogen so near is a poor substitute for what it replaces. */
void warn_of_near_cuts(const System *system, const bool *reacting, Log *log);

/* The same for the atoms of `changes`. */
void warn_of_cuts_near_changes(const System *system, const GArray *changes, Log *log);
