#include "io/netcdf_file.h"

#include "chem/units.h"
#include "io/netcdf_library.h"
#include "math/vector.h"

#include <string.h>

struct NetcdfWriter {
    NetCdf nc;
    char *path;
    int file, time, coordinates;
    bool is_open;
    size_t n_atoms;
    int status; /* of the first call that failed */
};

static bool did(NetcdfWriter *writer, int status) {
    writer->status = writer->status ? writer->status : status;
    return !writer->status;
}

static bool report(const NetcdfWriter *writer, Error *error) {
    return !writer->status ||
           fail(error, ERROR_SYSTEM, "free some disk space, or start afresh with --no-resume",
                "cannot write %s: %s", writer->path, writer->nc.nc_strerror(writer->status));
}

static void describe(NetcdfWriter *writer, int variable, const char *name, const char *text) {
    did(writer, writer->nc.nc_put_att_text(writer->file, variable, name, strlen(text), text));
}

static void create(NetcdfWriter *writer) {
    const NetCdf *nc = &writer->nc;
    int dimensions[3] = {0};
    int spatial = 0;
    writer->is_open = did(writer, nc->nc_create(writer->path, NC_64BIT_OFFSET, &writer->file));
    if (!writer->is_open)
        return;
    int file = writer->file;
    did(writer, nc->nc_def_dim(file, "frame", NC_UNLIMITED, &dimensions[0]));
    did(writer, nc->nc_def_dim(file, "spatial", 3, &dimensions[2]));
    did(writer, nc->nc_def_dim(file, "atom", writer->n_atoms, &dimensions[1]));
    did(writer, nc->nc_def_var(file, "time", NC_FLOAT, 1, dimensions, &writer->time));
    did(writer, nc->nc_def_var(file, "spatial", NC_CHAR, 1, dimensions + 2, &spatial));
    did(writer, nc->nc_def_var(file, "coordinates", NC_FLOAT, 3, dimensions, &writer->coordinates));
    describe(writer, writer->time, "units", "picosecond");
    describe(writer, writer->coordinates, "units", "angstrom");
    describe(writer, NC_GLOBAL, "Conventions", "AMBER");
    describe(writer, NC_GLOBAL, "ConventionVersion", "1.0");
    describe(writer, NC_GLOBAL, "program", "Retort");
    describe(writer, NC_GLOBAL, "programVersion", RETORT_VERSION);
    did(writer, nc->nc_enddef(file));
    did(writer, nc->nc_put_var_text(file, spatial, "xyz"));
}

static void reopen(NetcdfWriter *writer, int n_kept) {
    const NetCdf *nc = &writer->nc;
    size_t n_frames = 0;
    writer->is_open = did(writer, nc->nc_open(writer->path, NC_WRITE, &writer->file));
    if (writer->is_open && did(writer, nc->nc_inq_varid(writer->file, "time", &writer->time)) &&
        did(writer, nc->nc_inq_varid(writer->file, "coordinates", &writer->coordinates)) &&
        did(writer, nc->nc_inq_dimlen(writer->file, 0, &n_frames)) && n_frames < (size_t)n_kept)
        did(writer, NC_ETRUNC);
}

NetcdfWriter *netcdf_writer_open(const char *path, int n_atoms, int n_kept, Error *error) {
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) lock = netcdf_lock();
    g_autoptr(NetcdfWriter) writer = g_new(NetcdfWriter, 1);
    *writer = (NetcdfWriter){.path = g_strdup(path), .n_atoms = (size_t)n_atoms};
    if (!netcdf_load(&writer->nc, error))
        return NULL;
    if (n_kept)
        reopen(writer, n_kept);
    else
        create(writer);
    return report(writer, error) ? g_steal_pointer(&writer) : NULL;
}

void netcdf_writer_close(NetcdfWriter *writer) {
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) lock = netcdf_lock();
    if (writer->is_open)
        writer->nc.nc_close(writer->file);
    g_free(writer->path);
    g_free(writer);
}

bool netcdf_writer_put(NetcdfWriter *writer, int index, double time_ps, const double *x,
                       Error *error) {
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) lock = netcdf_lock();
    size_t start[] = {(size_t)index, 0, 0};
    size_t count[] = {1, writer->n_atoms, 3};
    g_autofree double *scaled = vector_copy(3 * writer->n_atoms, x);
    vector_scale(3 * writer->n_atoms, scaled, ANGSTROM_PER_BOHR);
    did(writer, writer->nc.nc_put_vara_double(writer->file, writer->time, start, count, &time_ps));
    did(writer,
        writer->nc.nc_put_vara_double(writer->file, writer->coordinates, start, count, scaled));
    return report(writer, error);
}

bool netcdf_writer_flush(NetcdfWriter *writer, Error *error) {
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) lock = netcdf_lock();
    did(writer, writer->nc.nc_sync(writer->file));
    return report(writer, error);
}
