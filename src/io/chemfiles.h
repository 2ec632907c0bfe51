/* The trajectories of CHARMM, NAMD, OpenMM and GROMACS, through chemfiles. */
#pragma once

#include "chem/structure.h"

#define CHEMFILES_SUFFIXES ".dcd .xtc .trr .gro"

/* Positions and the box of a frame, as frame_choice.h counts them. */
Structure *chemfiles_read(const char *path, int frame, Error *error);
