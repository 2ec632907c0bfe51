/* What the files of the parm7 reader share. */
#pragma once

#include "chem/topology.h"
#include "io/sections.h"

/* Positions in the POINTERS section, under Amber's names. */
enum {
    NATOM = 0,
    NTYPES = 1,
    NBONH = 2,
    MBONA = 3,
    NTHETH = 4,
    MTHETA = 5,
    NPHIH = 6,
    MPHIA = 7,
    NNB = 10,
    NRES = 11,
    NBONA = 12,
    NTHETA = 13,
    NPHIA = 14,
    NUMBND = 15,
    NUMANG = 16,
    NPTRA = 17,
    IFPERT = 20,
    NBPER = 21,
    NGPER = 22,
    NDPER = 23,
    IFBOX = 27,
    NMXRS = 28,
    IFCAP = 29,
    NUMEXTRA = 30,
    N_POINTERS = 31,
};

/* The ends of a torsion, with the divisors of their Coulomb and Lennard-Jones terms. */
typedef struct {
    Edge ends;
    double scee, scnb;
} OneFour;

typedef struct {
    Sections *sections;
    const int *pointers;
    Topology *topology;
    GArray *one_fours; /* of OneFour */
    /* Locally enhanced sampling: the pairs of two groups are multiplied by a factor. */
    int n_groups;          /* 0 without it */
    const int *group;      /* by atom, from 1 */
    const double *factors; /* [n_groups][n_groups] */
    const char *path;
    Error *error;
} Parm7;

/* The steps of parm7_parse that have a file of their own, in order. */

/* Bonds, angles, torsions with their `one_fours`, and CMAP. */
bool parm7_read_terms(Parm7 *file);
/* Finds the groups of LES too. An extra point is left without an element. */
bool parm7_read_elements(Parm7 *file);
/* Fills in topology->names->extra_points, and takes the points out of the bonded terms. */
bool parm7_find_extra_points(Parm7 *file);
/* Exclusions, 1-4 terms, and the terms between single atoms. */
bool parm7_read_pairs(Parm7 *file);
