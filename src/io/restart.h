/* Amber restarts (rst7, inpcrd), in ASCII or NetCDF. */
#pragma once

#include "chem/structure.h"

/* Positions and the box: there are no names or elements, and velocities are passed over. */
Structure *restart_parse(const GString *text, const char *path, Error *error);

bool restart_is_netcdf(const GString *bytes);
/* The same from NetCDF. Of a trajectory, the first frame. */
Structure *restart_parse_netcdf(const GString *bytes, const char *path, Error *error);
