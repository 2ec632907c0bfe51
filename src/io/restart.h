/* Amber restarts (rst7, inpcrd), in ASCII. */
#pragma once

#include "chem/structure.h"

/* Positions and the box: there are no names or elements, and velocities are passed over. */
Structure *restart_parse(const GString *text, const char *path, Error *error);
