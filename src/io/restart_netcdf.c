/* libnetcdf brings some forty other libraries, so it is loaded only when a file needs it. */
#include "io/restart.h"

#include "base/text.h"
#include "chem/units.h"

#include <dlfcn.h>
#include <math.h>
#include <netcdf.h>
#include <netcdf_mem.h>
#include <string.h>

#define DAMAGED_HINT "copy the file again, or write a restart with cpptraj or ParmEd"
/* clang-format off */
#define FUNCTIONS(X)                                                                               \
    X(nc_open_mem) X(nc_close) X(nc_strerror) X(nc_inq_varid) X(nc_inq_varndims)                   \
    X(nc_inq_vardimid) X(nc_inq_dimlen) X(nc_inq_attlen) X(nc_get_att_double) X(nc_get_vara_double)
/* clang-format on */
#define DECLARE(name) __typeof__(name) *(name);
#define LOAD(name) *(void **)&nc->name = dlsym(library, #name);

typedef struct {
    FUNCTIONS(DECLARE)
} NetCdf;

bool restart_is_netcdf(const GString *bytes) {
    return (bytes->len > 4 && g_str_has_prefix(bytes->str, "CDF") && bytes->str[3] <= '\5') ||
           g_str_has_prefix(bytes->str, "\211HDF");
}

static bool load(NetCdf *nc, Error *error) {
    void *library = dlopen(RETORT_NETCDF, RTLD_LAZY);
    if (!library)
        return fail(error, ERROR_SYSTEM,
                    "install libnetcdf from conda-forge, and build Retort again",
                    "cannot load libnetcdf: %s", dlerror());
    FUNCTIONS(LOAD)
    return true;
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

/* The three numbers of the first frame. */
static bool read_cell(const NetCdf *nc, int file, const char *name, double values[3]) {
    static const size_t start[] = {0, 0};
    static const size_t count[] = {1, 3};
    int variable = 0;
    int rank = 0;
    if (nc->nc_inq_varid(file, name, &variable) != NC_NOERR ||
        nc->nc_inq_varndims(file, variable, &rank) != NC_NOERR || rank < 1 || rank > 2 ||
        nc->nc_get_vara_double(file, variable, start, count + 2 - rank, values) != NC_NOERR)
        return false;
    vec_put(values, 0, vec_scale(scale_of(nc, file, variable), vec_at(values, 0)));
    return true;
}

static bool read_first_frame(const NetCdf *nc, int file, size_t n_bytes, Structure **out,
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
    size_t start[3] = {0};
    size_t count[3] = {1, shape[1], 3};
    if (!check(nc, nc->nc_get_vara_double(file, variable, start, count + 3 - rank, structure->x),
               error))
        return false;
    double lengths[3];
    double angles[3];
    if (read_cell(nc, file, "cell_lengths", lengths) && read_cell(nc, file, "cell_angles", angles))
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

Structure *restart_parse_netcdf(const GString *bytes, const char *path, Error *error) {
    NetCdf nc;
    int file = 0;
    g_autoptr(Structure) structure = NULL;
    /* From memory, where a file that is cut short fails; on disk it would be padded with zeros. */
    bool ok =
        load(&nc, error) &&
        check(&nc, nc.nc_open_mem("restart", NC_NOWRITE, bytes->len, bytes->str, &file), error);
    if (ok) {
        ok = read_first_frame(&nc, file, bytes->len, &structure, error);
        nc.nc_close(file);
    }
    if (ok)
        return g_steal_pointer(&structure);
    error_prefix(error, "%s: ", path);
    return NULL;
}
