#include "prep/solvent/library.h"

#include "base/file.h"
#include "chem/element.h"
#include "chem/residue.h"
#include "io/parm7.h"
#include "io/pdb.h"
#include "prep/scratch_directory.h"

int first_water(const Structure *structure) {
    for (int atom = 0; atom < structure->n_atoms; atom = structure_residue_end(structure, atom))
        if (atom_is_in_water(&structure->atoms[atom]))
            return atom;
    return -1;
}

static bool has_amino_acid(const Structure *structure) {
    for (int atom = 0; atom < structure->n_atoms; atom = structure_residue_end(structure, atom))
        if (residue_is_plain_amino_acid(structure->atoms[atom].residue_name))
            return true;
    return false;
}

const char *water_model_of(const Topology *topology) {
    static const struct {
        const char *name;
        double hydrogen; /* its charge, e */
    } models[] = {{"tip3p", 0.417},
                  {"spce", 0.4238},
                  {"opc3", 0.447585},
                  {"tip4pew", 0.52422},
                  {"opc", 0.679142}};
    int water = first_water(topology->names);
    if (water < 0)
        return topology->n_maps || !has_amino_acid(topology->names) ? "opc3" : "tip3p";
    double charge = 0;
    for (int atom = water; atom < structure_residue_end(topology->names, water); atom++)
        if (topology->names->atoms[atom].number == HYDROGEN)
            charge = topology->charge[atom];
    size_t nearest = 0;
    for (size_t i = 1; i < G_N_ELEMENTS(models); i++)
        if (fabs(models[i].hydrogen - charge) < fabs(models[nearest].hydrogen - charge))
            nearest = i;
    return models[nearest].name;
}

/* tleap writes the lengths of a library's box, but nonsense for its right angles. */
static bool read_box(SolventLibrary *library, const char *path, Error *error) {
    g_autoptr(GString) text = file_read_text(path, error);
    library->box = text ? pdb_parse(text, path, error) : NULL;
    if (!library->box)
        return false;
    double lengths[3] = {0};
    for (size_t i = 0; i < 3; i++)
        span_to_double(span_slice(span_of(text->str), strlen("CRYST1") + 9 * i, 9), &lengths[i]);
    library->box->box = box_from_parameters(lengths, (const double[]){90, 90, 90});
    return library->box->box.exists ||
           fail(error, ERROR_INPUT, "install AmberTools again", "tleap's box of water has no size");
}

bool solvent_library_load(SolventLibrary *library, const char *water_model, Log *log,
                          Error *error) {
    g_auto(ScratchDirectory) scratch = {0};
    g_auto(SubprocessResult) result = {0};
    g_autoptr(GString) script = g_string_new("");
    g_string_printf(script,
                    "source leaprc.water.%s\nset default reorder_residues off\n"
                    "kinds = combine {WAT Na+ Cl-}\nsaveAmberParm kinds kinds.parm7 kinds.rst7\n"
                    "savePdb OPC3BOX box.pdb\nquit\n",
                    water_model);
    if (!amber_tools_present(log, error) || !scratch_open(&scratch, false, error) ||
        !scratch_write(&scratch, "leap.in", script, error) ||
        !amber_tools_run(&scratch, (const char *[]){"tleap", "-s", "-f", "leap.in", NULL}, &result,
                         error))
        return false;
    g_autofree char *kinds = scratch_path(&scratch, "kinds.parm7");
    g_autofree char *box = scratch_path(&scratch, "box.pdb");
    return (library->text = file_read_text(kinds, error)) &&
           (library->topology = parm7_parse(library->text, kinds, error)) &&
           read_box(library, box, error);
}

void solvent_library_clear(SolventLibrary *library) {
    if (library->text)
        g_string_free(library->text, TRUE);
    topology_free(library->topology);
    structure_free(library->box);
}
