/* Amber's restarts and trajectories in NetCDF (convention 1.0). */
#pragma once

#include "base/text.h"
#include "chem/structure.h"

bool netcdf_is_format(Span bytes);
/* Positions and the box of a frame, as frame_choice.h counts them. */
Structure *netcdf_parse(Span bytes, int frame, const char *path, Error *error);

/* Writes to its path directly, so that a run can go on with it. */
typedef struct NetcdfWriter NetcdfWriter;

/* It keeps the first `n_kept` frames of the file, which must have them. */
NetcdfWriter *netcdf_writer_open(const char *path, int n_atoms, int n_kept, Error *error);
void netcdf_writer_close(NetcdfWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NetcdfWriter, netcdf_writer_close)
/* The frame with that index, from 0; x is in bohr. */
bool netcdf_writer_put(NetcdfWriter *writer, int index, double time_ps, const double *x,
                       Error *error);
bool netcdf_writer_flush(NetcdfWriter *writer, Error *error);
