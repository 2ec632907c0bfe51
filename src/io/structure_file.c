#include "io/structure_file.h"

#include "base/file.h"
#include "io/cif.h"
#include "io/oniom_input.h"
#include "io/pdb.h"
#include "io/restart.h"
#include "io/xyz.h"

#define CIF_SUFFIXES ".cif .mmcif"

typedef Structure *(*Parser)(const GString *text, const char *path, Error *error);

bool path_is_cif(const char *path) {
    return path_has_format(path, CIF_SUFFIXES);
}

static Structure *parse_cif(const GString *text, const char *path, Error *error) {
    Structure *structure = cif_parse_all(text, path, error);
    if (structure)
        structure->n_atoms = structure_model_end(structure, 0);
    return structure;
}

static Structure *parse_oniom_input(const GString *text, const char *path, Error *error) {
    g_autoptr(OniomInput) oniom_input = path_has_format(path, ORCA_SUFFIXES)
                                            ? orca_parse(text, path, error)
                                            : gaussian_parse(text, path, error);
    return oniom_input ? g_steal_pointer(&oniom_input->structure) : NULL;
}

Structure *structure_read(const char *path, Error *error) {
    static const struct {
        const char *suffixes;
        Parser parse;
    } formats[] = {
        {".pdb .ent", pdb_parse},
        {CIF_SUFFIXES, parse_cif},
        {".xyz", xyz_parse},
        {".rst7 .rst .restrt .inpcrd .crd", restart_parse},
        {GAUSSIAN_SUFFIXES " " ORCA_SUFFIXES, parse_oniom_input},
    };
    g_autoptr(GString) bytes = file_read_decompressed(path, error);
    if (!bytes)
        return NULL;
    if (restart_is_netcdf(bytes))
        return restart_parse_netcdf(bytes, path, error);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (path_has_format(path, formats[i].suffixes))
            return file_decode_text(bytes, path, error) ? formats[i].parse(bytes, path, error)
                                                        : NULL;
    error_set(error, ERROR_USAGE,
              "give a .pdb, .cif or .xyz file, or an Amber restart (.rst7, .inpcrd); of compressed "
              "files, those of gzip (.gz) are read",
              "%s: the suffix names no format that Retort reads", path);
    return NULL;
}

Structure *structure_read_pdb(const char *path, Error *error) {
    g_autoptr(GString) text = file_read_text(path, error);
    if (!text)
        return NULL;
    return path_is_cif(path) ? parse_cif(text, path, error) : pdb_parse(text, path, error);
}

static bool write_models(FILE *out, bool cif, const Structure *structure, Error *error) {
    bool several = structure_model_end(structure, 0) < structure->n_atoms;
    if (cif)
        cif_write_header(out, &structure->box);
    else
        pdb_write_box(out, &structure->box);
    for (int start = 0, end = 0, number = 1; start < structure->n_atoms; start = end, number++) {
        end = structure_model_end(structure, start);
        Structure model = {.n_atoms = end - start, .atoms = structure->atoms + start};
        const double *x = structure->x + 3 * (size_t)start;
        if (cif)
            cif_write_model(out, &model, x, number, (size_t)start + 1);
        else if (!pdb_write_model(out, &model, x, several ? number : 0, NULL, error))
            return false;
    }
    if (!cif)
        pdb_write_end(out);
    return true;
}

bool structure_write(const char *path, const Structure *structure, Error *error) {
    AtomicFile atomic = {0};
    bool ok = atomic_file_open_anywhere(&atomic, path, error) &&
              write_models(atomic.stream, path_is_cif(path), structure, error) &&
              atomic_file_commit(&atomic, error);
    atomic_file_discard(&atomic);
    return ok;
}
