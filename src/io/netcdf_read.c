#include "io/netcdf_file.h"

#include "chem/units.h"
#include "io/frame_choice.h"
#include "io/netcdf_library.h"

#include <math.h>
#include <string.h>

#define DAMAGED_HINT "copy the file again, or write a restart with cpptraj or ParmEd"

bool netcdf_is_format(Span bytes) {
    return bytes.length > 4 && ((memcmp(bytes.data, "CDF", 3) == 0 && bytes.data[3] <= '\5') ||
                                memcmp(bytes.data, "\211HDF", 4) == 0);
}

static bool check(const NetCdf *nc, int status, Error *error) {
    return status == NC_NOERR ||
           fail(error, ERROR_INPUT, DAMAGED_HINT,
                "its NetCDF coordinates are missing, damaged or cut short (%s)",
                nc->nc_strerror(status));
}

/* A restart has coordinates(atom, spatial), and a trajectory coordinates(frame, atom, spatial). */
static bool read_shape(const NetCdf *nc, int file, int variable, int *rank, size_t shape[3],
                       Error *error) {
    int dimensions[3];
    if (!check(nc, nc->nc_inq_varndims(file, variable, rank), error))
        return false;
    bool valid =
        (*rank == 2 || *rank == 3) && nc->nc_inq_vardimid(file, variable, dimensions) == NC_NOERR;
    for (int i = 0; valid && i < *rank; i++)
        valid = nc->nc_inq_dimlen(file, dimensions[i], &shape[3 - *rank + i]) == NC_NOERR;
    return (valid && shape[0] > 0 && shape[1] > 0 && shape[1] <= STRUCTURE_MAX_ATOMS &&
            shape[2] == 3) ||
           fail(error, ERROR_INPUT, DAMAGED_HINT, "its coordinates are not those of 1 to %d atoms",
                STRUCTURE_MAX_ATOMS);
}

static double scale_of(const NetCdf *nc, int file, int variable) {
    double scale = 1;
    size_t n_scales = 0;
    if (nc->nc_inq_attlen(file, variable, "scale_factor", &n_scales) == NC_NOERR && n_scales == 1)
        nc->nc_get_att_double(file, variable, "scale_factor", &scale);
    return scale;
}

static bool read_cell(const NetCdf *nc, int file, const char *name, size_t frame,
                      double values[3]) {
    size_t start[] = {frame, 0};
    static const size_t count[] = {1, 3};
    int variable = 0;
    int rank = 0;
    if (nc->nc_inq_varid(file, name, &variable) != NC_NOERR ||
        nc->nc_inq_varndims(file, variable, &rank) != NC_NOERR || rank < 1 || rank > 2 ||
        nc->nc_get_vara_double(file, variable, start + 2 - rank, count + 2 - rank, values) !=
            NC_NOERR)
        return false;
    vec_put(values, 0, vec_scale(scale_of(nc, file, variable), vec_at(values, 0)));
    return true;
}

static bool read_frame(const NetCdf *nc, int file, size_t n_bytes, int frame, Structure **out,
                       Error *error) {
    int variable = 0;
    int rank = 0;
    size_t shape[3] = {1, 0, 0};
    if (!check(nc, nc->nc_inq_varid(file, "coordinates", &variable), error) ||
        !read_shape(nc, file, variable, &rank, shape, error))
        return false;
    if (shape[1] > n_bytes)
        return fail(error, ERROR_INPUT, DAMAGED_HINT, "the file is too short for %zu atoms",
                    shape[1]);
    Structure *structure = *out = structure_new((int)shape[1]);
    structure->n_frames = (int)MIN(shape[0], G_MAXINT);
    int index = 0;
    if (!frame_find(frame, structure->n_frames, &index, error))
        return false;
    size_t start[3] = {(size_t)index};
    size_t count[3] = {1, shape[1], 3};
    if (!check(nc, nc->nc_get_vara_double(file, variable, start, count + 3 - rank, structure->x),
               error))
        return false;
    double lengths[3];
    double angles[3];
    if (read_cell(nc, file, "cell_lengths", start[0], lengths) &&
        read_cell(nc, file, "cell_angles", start[0], angles))
        structure->box = box_from_parameters(lengths, angles);
    double scale = scale_of(nc, file, variable);
    for (size_t i = 0; i < 3 * shape[1]; i++) {
        structure->x[i] *= scale * BOHR_PER_ANGSTROM;
        /* NetCDF fills what was never written with 1e37. */
        if (!(fabs(structure->x[i]) < FARTHEST_COORDINATE * BOHR_PER_ANGSTROM))
            return fail(error, ERROR_INPUT, DAMAGED_HINT, "atom %zu has no valid position",
                        i / 3 + 1);
    }
    return true;
}

Structure *netcdf_parse(Span bytes, int frame, const char *path, Error *error) {
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) lock = netcdf_lock();
    NetCdf nc;
    int file = 0;
    g_autoptr(Structure) structure = NULL;
    /* From memory, where a file that is cut short fails; on disk it would be padded with zeros. */
    bool ok =
        netcdf_load(&nc, error) &&
        check(&nc, nc.nc_open_mem("restart", NC_NOWRITE, bytes.length, (void *)bytes.data, &file),
              error);
    if (ok) {
        ok = read_frame(&nc, file, bytes.length, frame, &structure, error);
        nc.nc_close(file);
    }
    if (ok)
        return g_steal_pointer(&structure);
    error_prefix(error, "%s: ", path);
    return NULL;
}
