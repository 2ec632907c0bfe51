/* libnetcdf brings some forty other libraries, so it is loaded only when a file needs it. */
#pragma once

#include "base/error.h"

#include <netcdf.h>
#include <netcdf_mem.h>

/* clang-format off */
#define NETCDF_FUNCTIONS(X)                                                                        \
    X(nc_open_mem) X(nc_close) X(nc_strerror) X(nc_inq_varid) X(nc_inq_varndims)                   \
    X(nc_inq_vardimid) X(nc_inq_dimlen) X(nc_inq_attlen) X(nc_get_att_double)                      \
    X(nc_get_vara_double) X(nc_create) X(nc_open) X(nc_def_dim) X(nc_def_var) X(nc_put_att_text)   \
    X(nc_enddef) X(nc_put_var_text) X(nc_put_vara_double) X(nc_sync)
/* clang-format on */
#define NETCDF_POINTER(name) __typeof__(name) *(name);

typedef struct {
    NETCDF_FUNCTIONS(NETCDF_POINTER)
} NetCdf;

bool netcdf_load(NetCdf *nc, Error *error);
/* The library is not safe for threads, so whatever calls it holds this. */
GRecMutexLocker *netcdf_lock(void);
