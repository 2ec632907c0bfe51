#include "prep/structure_source.h"

#include "chem/extra_points.h"
#include "chem/residue.h"
#include "io/parm7.h"
#include "io/structure_file.h"
#include "prep/atom_order.h"

void source_files_clear(SourceFiles *files) {
    structure_free(files->structure);
    structure_free(files->reference);
    topology_free(files->topology);
}

static bool apply_reference(const StructureSource *source, SourceFiles *files, Log *log,
                            Error *error) {
    Structure *structure = files->structure;
    const Structure *reference = files->reference;
    if (!check_same_atoms(structure, source->input, reference, source->reference, log, error))
        return false;
    for (int i = 0; i < structure->n_atoms; i++) {
        int number = structure->atoms[i].number;
        structure->atoms[i] = reference->atoms[i];
        if (number)
            structure->atoms[i].number = number;
    }
    structure->from_cif = reference->from_cif;
    return true;
}

static bool place_extra_points(const StructureSource *source, SourceFiles *files, Error *error) {
    Structure *structure = files->structure;
    structure->extra_points = g_array_ref(files->topology->names->extra_points);
    extra_points_place(structure->extra_points, structure->x);
    for (int i = 0; i < structure->n_atoms; i++)
        if (!isfinite(vec_norm(vec_at(structure->x, i))))
            return fail(error, ERROR_INPUT, "move one of them",
                        "%s: the atoms that place %s lie in a line or on one spot", source->input,
                        atom_label(structure, i).text);
    return true;
}

/* A chain ends wherever a residue is not bonded to the next. */
static void end_molecules(Structure *structure, const Topology *topology) {
    g_autoptr(Graph) bonds = topology_bonds(topology);
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        int next_end = end < structure->n_atoms ? structure_residue_end(structure, end) : end;
        bool goes_on = false;
        for (int atom = start; atom < end; atom++)
            for (int i = 0; i < graph_degree(bonds, atom); i++)
                goes_on |= graph_neighbours(bonds, atom)[i] >= end &&
                           graph_neighbours(bonds, atom)[i] < next_end;
        structure->atoms[end - 1].ends_chain = !goes_on;
    }
}

static bool apply_topology(const StructureSource *source, SourceFiles *files, Log *log,
                           Error *error) {
    Structure *structure = files->structure;
    const char *path = source->topology;
    const Topology *topology = files->topology;
    bool trusted = source->trust_order && structure->n_atoms == topology->n_atoms;
    if (!trusted && !check_same_atoms(structure, source->input, topology->names, path, log, error))
        return false;
    bool named = structure_has_names(structure);
    for (int i = 0; i < structure->n_atoms; i++) {
        double b_factor =
            structure->atoms[i].b_factor; /* an input file has layers, though no names */
        if (!named)
            structure->atoms[i] = topology->names->atoms[i];
        structure->atoms[i].b_factor = b_factor;
        structure->atoms[i].number = topology->names->atoms[i].number;
        structure->atoms[i].mm_only = topology->names->atoms[i].mm_only;
    }
    if (!named)
        end_molecules(structure, topology);
    return place_extra_points(source, files, error);
}

static bool read_names(const StructureSource *source, SourceFiles *files, Error *error) {
    files->reference = source->reference ? structure_read_pdb(source->reference, error) : NULL;
    if (source->reference && !files->reference)
        return false;
    files->topology = source->topology ? parm7_read(source->topology, error) : NULL;
    return !source->topology || files->topology;
}

static bool combine(const StructureSource *source, SourceFiles *files, bool as_pdb, Log *log,
                    Error *error) {
    /* Only its names let some inputs be read, but one that is missing is the first fault. */
    if (!g_file_test(source->input, G_FILE_TEST_EXISTS))
        return (files->structure = structure_read(source->input, error)) != NULL;
    if (!read_names(source, files, error))
        return false;
    const Structure *names = files->topology ? files->topology->names : files->reference;
    const Structure *structure = files->structure =
        as_pdb ? structure_read_pdb(source->input, error)
               : structure_read_frame(source->input, source->frame, names, error);
    if (!structure || (files->reference && !apply_reference(source, files, log, error)))
        return false;
    if (structure->n_frames > 1 && !source->frame)
        log_warning(log, "%s holds %d structures; the first is used", source->input,
                    structure->n_frames);
    return !files->topology || apply_topology(source, files, log, error);
}

bool guess_elements(Structure *structure, const char *path, Log *log, Error *error) {
    int n_guessed = 0;
    for (int i = 0; i < structure->n_atoms; i++) {
        Atom *atom = &structure->atoms[i];
        if (atom->number || residue_is_extra_point(atom))
            continue;
        atom->number = residue_guess_element(atom);
        n_guessed++;
        if (!atom->number)
            return fail(error, ERROR_INPUT,
                        "give it in the element columns (77-78) of a PDB file, or give a "
                        "calculation its topology with --parm",
                        "%s: the element of %s is not known", path, atom_label(structure, i).text);
    }
    if (n_guessed)
        log_warning(log, "%s gives no element for %d atoms; they were taken from the names", path,
                    n_guessed);
    return true;
}

bool source_read(const StructureSource *source, SourceFiles *files, Log *log, Error *error) {
    return combine(source, files, false, log, error);
}

bool source_is_plain(const StructureSource *source) {
    return !source->reference && !source->frame && !path_lacks_names(source->input);
}

bool source_read_named(const StructureSource *source, SourceFiles *files, Log *log, Error *error) {
    if (!combine(source, files, !source->frame && !path_lacks_names(source->input), log, error))
        return false;
    if (!structure_has_names(files->structure))
        return fail(error, ERROR_USAGE,
                    "give its topology with --parm, or a PDB file of the same atoms with --ref-pdb",
                    "%s has no names for its atoms", source->input);
    return files->topology || guess_elements(files->structure, source->input, log, error);
}
