#include "workflow/geometry_files.h"

#include "chem/extra_points.h"
#include "io/cif.h"
#include "io/pdb.h"
#include "io/xyz.h"

GeometryPlace geometry_place(const Structure *structure, const char *directory, bool convert) {
    return (GeometryPlace){structure, directory,
                           .with_pdb = convert && structure_has_names(structure)};
}

static bool open_file(AtomicFile *atomic, const GeometryPlace *place, const char *stem,
                      const char *ending, Error *error) {
    g_autofree char *path = g_strconcat(place->directory, "/", stem, ending, NULL);
    return atomic_file_open(atomic, path, error);
}

static bool open_all(Trajectory *files, const GeometryPlace *place, const char *stem,
                     const char *xyz_ending, Error *error) {
    bool with_cif = place->with_pdb && place->structure->from_cif;
    *files = (Trajectory){.place = *place};
    if (place->discards)
        return true;
    bool ok = open_file(&files->xyz, place, stem, xyz_ending, error) &&
              (!place->with_pdb || open_file(&files->pdb, place, stem, ".pdb", error)) &&
              (!with_cif || open_file(&files->cif, place, stem, ".cif", error));
    if (ok && with_cif)
        cif_write_header(files->cif.stream, &(PeriodicBox){0});
    return ok;
}

/* `model` is 0 for a lone geometry. A PDB file that cannot hold the frame is given up. */
static bool add_frame(Trajectory *files, const double *given, double energy, int model,
                      Error *error) {
    if (files->place.discards)
        return true;
    const Structure *structure = files->place.structure;
    size_t n_atoms = (size_t)structure->n_atoms;
    g_autofree double *x = g_memdup2(given, 3 * n_atoms * sizeof *given);
    extra_points_place(structure->extra_points, x);
    xyz_write_frame(files->xyz.stream, structure, x, energy, &files->xyz_lines);
    if (files->cif.stream)
        cif_write_model(files->cif.stream, structure, x, files->n_frames + 1,
                        (size_t)files->n_frames * n_atoms + 1);
    files->n_frames++;
    if (!files->pdb.stream ||
        pdb_write_model(files->pdb.stream, structure, x, model, &files->pdb_lines, error))
        return true;
    atomic_file_discard(&files->pdb);
    return false;
}

bool geometry_write(const GeometryPlace *place, const char *stem, const double *x, double energy,
                    Error *error) {
    Trajectory files;
    bool ok = open_all(&files, place, stem, ".xyz", error);
    if (ok) {
        bool whole = add_frame(&files, x, energy, 0, error);
        ok = trajectory_commit(&files, error) && whole;
    }
    trajectory_discard(&files);
    return ok;
}

bool trajectory_open(Trajectory *trajectory, const GeometryPlace *place, const char *stem,
                     Error *error) {
    return open_all(trajectory, place, stem, "_trj.xyz", error);
}

bool trajectory_add(Trajectory *trajectory, const double *x, double energy, Error *error) {
    return add_frame(trajectory, x, energy, trajectory->n_frames + 1, error);
}

bool trajectory_commit(Trajectory *trajectory, Error *error) {
    if (trajectory->place.discards)
        return true;
    if (trajectory->pdb.stream)
        pdb_write_end(trajectory->pdb.stream);
    return atomic_file_commit(&trajectory->xyz, error) &&
           (!trajectory->pdb.stream || atomic_file_commit(&trajectory->pdb, error)) &&
           (!trajectory->cif.stream || atomic_file_commit(&trajectory->cif, error));
}

void trajectory_discard(Trajectory *trajectory) {
    atomic_file_discard(&trajectory->xyz);
    atomic_file_discard(&trajectory->pdb);
    atomic_file_discard(&trajectory->cif);
    atom_lines_clear(&trajectory->xyz_lines);
    atom_lines_clear(&trajectory->pdb_lines);
}

void list_geometry(GPtrArray *files, const GeometryPlace *place, const char *stem,
                   const char *xyz_ending) {
    g_ptr_array_add(files, g_strconcat(stem, xyz_ending, NULL));
    if (place->with_pdb)
        g_ptr_array_add(files, g_strconcat(stem, ".pdb", NULL));
}
