#include "targets.h"

#include "base/file.h"
#include "base/text.h"
#include "chem/altloc.h"
#include "chem/extra_points.h"
#include "chem/residue.h"
#include "chem/selection.h"
#include "chem/selection_language.h"
#include "cli/settings/tuple_list.h"
#include "io/hessian_npz.h"
#include "io/mdcrd.h"
#include "io/npy.h"
#include "io/oniom_input.h"
#include "io/oniom_input_write.h"
#include "io/parm7.h"
#include "io/parm7_assemble.h"
#include "io/pdb.h"
#include "io/restart.h"
#include "io/xyz.h"
#include "prep/snapshot.h"
#include "workflow/scan/table.h"

#include <string.h>
#include <unistd.h>
#include <zip.h>

#define NAME "input"

/* The readers of files let no other bytes through to a parser of text. */
static bool is_text(const GString *input) {
    return !memchr(input->str, '\0', input->len);
}

static void prepare(Structure *structure) {
    Error error;
    for (int i = 0; i < structure->n_atoms; i++)
        if (!structure->atoms[i].number)
            structure->atoms[i].number = residue_guess_element(&structure->atoms[i]);
    if (!structure_check_overlap(structure, &error))
        return;
    fuzz_prepare(structure);
}

static gboolean run_pdb(const GString *input) {
    Error error;
    g_autoptr(Structure) structure = is_text(input) ? pdb_parse_all(input, NAME, &error) : NULL;
    if (!structure)
        return false;
    g_autofree bool *kept = g_new(bool, structure->n_atoms);
    g_autofree bool *wanted = g_new0(bool, structure->n_atoms);
    altlocs_select(structure, "1=B", wanted, &error);
    g_array_unref(altlocs_choose(structure, wanted, kept).orphans);
    g_string_free(pdb_edit(input, structure, FIELD_ALTLOC, kept), TRUE);
    snapshot_make_whole(structure, &(SnapshotOptions){.path = NAME}, &(Log){0});
    prepare(structure);
    return true;
}

static gboolean run_parm7(const GString *input) {
    Error error;
    g_autoptr(Topology) topology = is_text(input) ? parm7_parse(input, NAME, &error) : NULL;
    if (topology) {
        g_autoptr(Graph) bonds = topology_bonds(topology);
        g_free(topology->type_names ? (void *)gaussian_types(topology, bonds) : NULL);
        extra_points_place(topology->names->extra_points, topology->names->x);
        g_autofree bool *all =
            memset(g_new(bool, topology->n_atoms), true, (size_t)topology->n_atoms);
        Parm7Source source = {input, NAME, topology};
        g_autoptr(GString) doubled =
            parm7_assemble(&(Parm7Part){&source, all, .copies = 2}, 1, &error);
    }
    return topology != NULL;
}

static gboolean take_structure(Structure *given) {
    Error error;
    g_autoptr(Structure) structure = given;
    return structure && structure_check_overlap(structure, &error);
}

static gboolean run_restart(const GString *input) {
    Error error;
    return is_text(input) && take_structure(restart_parse(input, NAME, &error));
}

static gboolean run_xyz(const GString *input) {
    Error error;
    return is_text(input) && take_structure(xyz_parse(input, NAME, &error));
}

static gboolean take_deck(OniomInput *given) {
    g_autoptr(OniomInput) oniom_input = given;
    return oniom_input && take_structure(g_steal_pointer(&oniom_input->structure));
}

static gboolean run_gaussian(const GString *input) {
    Error error;
    return is_text(input) && take_deck(gaussian_parse(input, NAME, &error));
}

/* A geometry in another file is for the other targets. */
static gboolean run_orca(const GString *input) {
    Error error;
    g_autofree char *lower = g_ascii_strdown(input->str, -1);
    return is_text(input) && !strstr(lower, "xyzfile") && !strstr(lower, "pdbfile") &&
           take_deck(orca_parse(input, NAME, &error));
}

static Structure *two_atoms(void) {
    Structure *structure = structure_new(2);
    structure->atoms[0] = (Atom){"CA", "TYR", "285", .chain = "A"};
    structure->atoms[1] = (Atom){"C1", "SAM", "7", .insertion = "B"};
    return structure;
}

static gboolean run_selector(const GString *input) {
    Error error;
    g_autoptr(Structure) structure = two_atoms();
    bool mask[2] = {false};
    int atom = 0;
    g_autoptr(GString) ambiguous = g_string_new("");
    g_autoptr(GHashTable) map = residue_map_parse(input->str, &error);
    int n_readings = (map != NULL) + select_list(input->str, 1, 2, mask, &error) +
                     select_atom(structure, input->str, 1, &atom, &error) +
                     select_residues(structure, input->str, mask, ambiguous, &error);
    return n_readings > 0;
}

static gboolean run_selection(const GString *input) {
    static const struct {
        const char *name, *residue, *residue_number;
        int number;
    } atoms[] = {{"N", "SER", "1", 7},  {"CA", "SER", "1", 6}, {"CB", "SER", "1", 6},
                 {"OG", "SER", "1", 8}, {"ZN", "ZN", "2", 30}, {"O", "HOH", "3", 8}};
    Error error;
    bool mask[G_N_ELEMENTS(atoms)] = {false};
    g_autoptr(Structure) structure = structure_with_room(G_N_ELEMENTS(atoms));
    for (size_t i = 0; i < G_N_ELEMENTS(atoms); i++) {
        Atom atom = {.chain = "A", .number = atoms[i].number};
        g_strlcpy(atom.name, atoms[i].name, sizeof atom.name);
        g_strlcpy(atom.residue_name, atoms[i].residue, sizeof atom.residue_name);
        g_strlcpy(atom.residue_number, atoms[i].residue_number, sizeof atom.residue_number);
        structure_append(structure, &atom, (Vec){2.7 * (double)i, (double)(i % 2), 0});
    }
    return select_by_names((SelectionScope){.structure = structure}, input->str, mask, &error);
}

static gboolean run_mdcrd(const GString *input) {
    Error error;
    g_autoptr(Structure) names = two_atoms();
    g_autoptr(Structure) last = is_text(input) && mdcrd_is_format(input)
                                    ? mdcrd_parse(input, names, -1, NAME, &error)
                                    : NULL;
    return last != NULL;
}

/* A list in a file is YAML's to read. */
static gboolean run_scan_list(const GString *input) {
    Error error;
    if (words_contain(".yaml .yml .json", path_suffix(input->str)))
        return false;
    g_autoptr(Structure) structure = two_atoms();
    json_auto_t *texts = json_pack("[o]", json_string_nocheck(input->str));
    g_autoptr(GArray) tuples =
        tuples_from_texts(texts, structure, 1, (TupleForm){0, 2, ""}, &error);
    return tuples != NULL;
}

static gboolean run_surface(const GString *input) {
    Error error;
    bool accepted = false;
    for (int n_axes = 2; n_axes <= 3 && is_text(input); n_axes++) {
        g_auto(ScanTable) surface = {0};
        accepted |= scan_table_parse(&surface, n_axes, input, NAME, &error);
    }
    return accepted;
}

static gboolean run_npy(const GString *input) {
    Error error;
    g_autoptr(GArray) values = npy_parse(input->str, input->len, NAME, &error);
    return values != NULL;
}

static bool zip_members(const GString *input, const char *path) {
    zip_t *archive = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    if (!archive)
        g_error("cannot write %s", path);
    const char *end = input->str + input->len;
    for (const char *name = input->str; name < end; name++) {
        const char *bytes = name + strlen(name) + 1;
        const char *next = bytes < end ? memmem(bytes, (size_t)(end - bytes), "\n--\n", 4) : NULL;
        if (!next)
            break;
        zip_source_t *source = zip_source_buffer(archive, bytes, (zip_uint64_t)(next - bytes), 0);
        zip_int64_t index = source ? zip_file_add(archive, name, source, 0) : -1;
        if (index < 0)
            zip_source_free(source);
        else
            zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0);
        name = next + 3;
    }
    return zip_close(archive) == 0;
}

/* An archive is read as it is. Its checksums keep most changes from its arrays, so any other input
 * is zipped first: each member is a name, a zero byte, the content and a line of two dashes. */
static gboolean run_npz(const GString *input) {
    Error error;
    g_autofree char *path = NULL;
    int file = g_file_open_tmp("retort-npz-XXXXXX", &path, NULL);
    bool written = g_str_has_prefix(input->str, "PK")
                       ? write(file, input->str, input->len) == (ssize_t)input->len
                       : zip_members(input, path);
    g_autoptr(StoredHessian) stored = written ? stored_hessian_read(path, 100, &error) : NULL;
    close(file);
    unlink(path);
    return stored != NULL;
}

const FuzzTarget fuzz_targets[] = {
    {"pdb", run_pdb},
    {"parm7", run_parm7},
    {"restart", run_restart},
    {"xyz", run_xyz},
    {"gaussian", run_gaussian},
    {"orca", run_orca},
    {"selector", run_selector},
    {"selection", run_selection},
    {"mdcrd", run_mdcrd},
    {"scan_list", run_scan_list},
    {"surface", run_surface},
    {"npy", run_npy},
    {"npz", run_npz},
    {"states", fuzz_states},
    {"definition", fuzz_definition},
    {"messages", fuzz_messages},
    {NULL, NULL},
};
