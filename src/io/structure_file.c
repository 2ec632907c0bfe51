#include "io/structure_file.h"

#include "base/file.h"
#include "io/chemfiles.h"
#include "io/cif.h"
#include "io/frame_choice.h"
#include "io/mdcrd.h"
#include "io/netcdf_file.h"
#include "io/oniom_input.h"
#include "io/pdb.h"
#include "io/restart.h"
#include "io/xyz.h"

#define CIF_SUFFIXES ".cif .mmcif"
#define AMBER_SUFFIXES ".rst7 .rst .restrt .inpcrd .crd .mdcrd .trj"

bool path_is_cif(const char *path) {
    return path_has_format(path, CIF_SUFFIXES);
}

bool path_lacks_names(const char *path) {
    return path_has_format(path,
                           ".xyz .nc .ncrst .netcdf .ncdf " AMBER_SUFFIXES " " CHEMFILES_SUFFIXES);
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

static Structure *parse_first(const GString *text, const char *path, Error *error) {
    static const struct {
        const char *suffixes;
        Structure *(*parse)(const GString *text, const char *path, Error *error);
    } formats[] = {
        {".pdb .ent", pdb_parse},
        {CIF_SUFFIXES, parse_cif},
        {".xyz", xyz_parse},
        {AMBER_SUFFIXES, restart_parse},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (path_has_format(path, formats[i].suffixes))
            return formats[i].parse(text, path, error);
    return parse_oniom_input(text, path, error);
}

/* Of an XYZ, PDB or mmCIF file that has it. */
static Structure *parse_later(const GString *text, int index, const char *path, Error *error) {
    if (path_has_format(path, ".xyz")) {
        Lines lines = lines_of(text);
        for (;;) {
            Structure *frame = xyz_next_frame(&lines, &(Span){0}, path, error);
            if (!frame || index-- == 0)
                return frame;
            structure_free(frame);
        }
    }
    g_autoptr(Structure) all =
        (path_is_cif(path) ? cif_parse_all : pdb_parse_all)(text, path, error);
    if (!all)
        return NULL;
    int start = 0;
    while (index-- > 0)
        start = structure_model_end(all, start);
    Structure *model = structure_slice(all, start, structure_model_end(all, start));
    model->box = all->box;
    model->from_cif = all->from_cif;
    for (int i = 0; i < model->n_atoms; i++)
        model->atoms[i].model = 0;
    return model;
}

static Structure *parse_text(const GString *text, int frame, const Structure *names,
                             const char *path, Error *error) {
    if (path_has_format(path, ".crd .mdcrd .trj") && mdcrd_is_format(text))
        return mdcrd_parse(text, names, frame, path, error);
    g_autoptr(Structure) first = parse_first(text, path, error);
    int index = 0;
    if (first && !frame_find(frame, first->n_frames, &index, error)) {
        error_prefix(error, "%s: ", path);
        return NULL;
    }
    Structure *later = index ? parse_later(text, index, path, error) : g_steal_pointer(&first);
    if (later && index)
        later->n_frames = first->n_frames;
    return later;
}

/* A binary trajectory may be far larger than any file that is read whole. */
Structure *structure_read_frame(const char *path, int frame, const Structure *names, Error *error) {
    bool is_plain = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    if (is_plain && words_contain(CHEMFILES_SUFFIXES, path_suffix(path)))
        return chemfiles_read(path, frame, error);
    g_autoptr(GMappedFile) mapped = is_plain ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    Span view = {mapped ? g_mapped_file_get_contents(mapped) : NULL,
                 mapped ? g_mapped_file_get_length(mapped) : 0};
    if (netcdf_is_format(view))
        return netcdf_parse(view, frame, path, error);
    g_autoptr(GString) bytes = file_read_decompressed(path, error);
    if (!bytes)
        return NULL;
    if (netcdf_is_format((Span){bytes->str, bytes->len}))
        return netcdf_parse((Span){bytes->str, bytes->len}, frame, path, error);
    if (path_has_format(path, ".pdb .ent .xyz " CIF_SUFFIXES " " AMBER_SUFFIXES
                              " " GAUSSIAN_SUFFIXES " " ORCA_SUFFIXES))
        return file_decode_text(bytes, path, error) ? parse_text(bytes, frame, names, path, error)
                                                    : NULL;
    error_set(error, ERROR_USAGE,
              "give a .pdb, .cif or .xyz file, an Amber restart (.rst7, .inpcrd), or a trajectory "
              "(.nc, .dcd, .xtc, .mdcrd); of compressed text files, those of gzip (.gz) are read",
              "%s: the suffix names no format that Retort reads", path);
    return NULL;
}

Structure *structure_read(const char *path, Error *error) {
    return structure_read_frame(path, 0, NULL, error);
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
