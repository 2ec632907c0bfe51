/* A stage's geometries on disk: an XYZ file at full precision and, if the atoms have names, a PDB
 * copy that keeps the layers, with an mmCIF one if the names came from mmCIF. Extra points are
 * put in their places. Each file may hold many frames, and appears only when complete.
 * None has a box, so that a result is never imaged again. */
#pragma once

#include "base/file.h"
#include "io/atom_lines.h"

typedef struct {
    const Structure *structure;
    const char *directory;
    bool with_pdb;
    bool discards; /* nothing is written, as for work of which only the result is kept */
} GeometryPlace;

/* Where `structure` has no names, the copies are left out whatever `convert` says. */
GeometryPlace geometry_place(const Structure *structure, const char *directory, bool convert);

/* Writes <stem>.xyz and <stem>.pdb. Positions in bohr, the energy in hartree. */
bool geometry_write(const GeometryPlace *place, const char *stem, const double *x, double energy,
                    Error *error);

/* <stem>_trj.xyz and <stem>.pdb. */
typedef struct {
    GeometryPlace place;
    AtomicFile xyz, pdb, cif;
    AtomLines xyz_lines, pdb_lines;
    int n_frames;
} Trajectory;

bool trajectory_open(Trajectory *trajectory, const GeometryPlace *place, const char *stem,
                     Error *error);
bool trajectory_add(Trajectory *trajectory, const double *x, double energy, Error *error);
bool trajectory_commit(Trajectory *trajectory, Error *error);
/* Always call it in the end. Safe on a zeroed or committed trajectory. */
void trajectory_discard(Trajectory *trajectory);

/* Appends to an array of strings <stem><xyz_ending>, and <stem>.pdb if the place has those. */
void list_geometry(GPtrArray *files, const GeometryPlace *place, const char *stem,
                   const char *xyz_ending);
