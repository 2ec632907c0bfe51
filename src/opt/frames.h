/* A sequence of geometries with their energies. Only the movable atoms differ between them, and
 * only those are stored. Geometries are [n_atoms][3], in bohr. */
#pragma once

#include "base/checkpoint.h"
#include "chem/atom_set.h"
#include "qmmm/potential.h"

typedef struct {
    int n_atoms;
    AtomSet *movable;
    double *base;   /* where the other atoms are */
    GArray *values; /* of double: for each frame its energy, then its compact geometry */
} Frames;

/* Empty. */
Frames *frames_new(const Potential *potential, const double *base);
void frames_free(Frames *frames);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Frames, frames_free)

int frames_count(const Frames *frames);
void frames_add(Frames *frames, const double *x, double energy);
/* Adds those of `other` from `first` to `last`, which may run backwards. */
void frames_append(Frames *frames, const Frames *other, int first, int last);

/* An index below 0 counts from the end. The caller frees the geometry. */
double frames_energy(const Frames *frames, int index);
double *frames_geometry(const Frames *frames, int index);
/* The index of the highest. */
int frames_top(const Frames *frames);
/* It finds a frame of other Frames, which may hold it turned. */
int frames_nearest_in_energy(const Frames *frames, double energy);

void frames_archive(Archive *archive, Frames *frames);
/* Shows the archive those entries of an [n_atoms][3] array that belong to movable atoms. */
void archive_movable(Archive *archive, const Potential *potential, double *array);
