/* Reads the structure, its reference PDB and its topology, and makes one structure of them. */
#include "workflow/model/system_steps.h"

#include "chem/extra_points.h"
#include "chem/residue.h"
#include "io/parm7.h"
#include "io/structure_file.h"
#include "prep/atom_order.h"
#include "prep/structures.h"

#include <string.h>

static bool apply_reference(System *system, const char *path, Log *log, Error *error) {
    Structure *structure = system->structure;
    const Structure *reference = system->reference = structure_read_pdb(path, error);
    if (!reference ||
        !check_same_atoms(structure, system->options.input, reference, path, log, error))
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

static bool place_extra_points(System *system, Error *error) {
    Structure *structure = system->structure;
    structure->extra_points = g_array_ref(system->topology->names->extra_points);
    extra_points_place(structure->extra_points, structure->x);
    for (int i = 0; i < structure->n_atoms; i++)
        if (!isfinite(vec_norm(vec_at(structure->x, i))))
            return fail(error, ERROR_INPUT, "move one of them",
                        "%s: the atoms that place %s lie in a line or on one spot",
                        system->options.input, atom_label(structure, i).text);
    return true;
}

static bool apply_topology(System *system, Log *log, Error *error) {
    Structure *structure = system->structure;
    const char *path = system->options.topology;
    const Topology *topology = system->topology = parm7_read(path, error);
    if (!topology)
        return false;
    bool trusted = system->options.trust_order && structure->n_atoms == topology->n_atoms;
    if (!trusted &&
        !check_same_atoms(structure, system->options.input, topology->names, path, log, error))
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
    for (guint i = 0; i < topology->cautions->len; i++)
        log_warning(log, "%s has %s", path, (const char *)topology->cautions->pdata[i]);
    return place_extra_points(system, error);
}

/* Without a topology there is nothing to check the atoms against, so say what was assumed. */
static bool complete_elements(System *system, Log *log, Error *error) {
    Structure *structure = system->structure;
    for (int i = 0; i < structure->n_atoms; i++) {
        const Atom *atom = &structure->atoms[i];
        if (atom->altloc[0] && !strchr("Aa1", atom->altloc[0]))
            return fail(error, ERROR_INPUT, "keep one conformer with `mlmm fix-altloc`",
                        "%s: %s is in the alternate location %s", system->options.input,
                        atom_label(structure, i).text, atom->altloc);
        if (residue_is_extra_point(atom))
            return fail(
                error, ERROR_INPUT, "give the topology with --parm, or remove the extra points",
                "%s: %s is an extra point", system->options.input, atom_label(structure, i).text);
    }
    return guess_elements(structure, system->options.input, log, error);
}

bool system_read_inputs(System *system, Log *log, Error *error) {
    const char *reference = system->options.reference;

    const Structure *structure = system->structure = structure_read(system->options.input, error);
    if (!structure || (reference && !apply_reference(system, reference, log, error)))
        return false;
    if (structure->n_frames > 1)
        log_warning(log, "%s holds %d structures; the first is used", system->options.input,
                    structure->n_frames);
    if (!(system->options.topology ? apply_topology(system, log, error)
                                   : complete_elements(system, log, error)))
        return false;
    system->numbers = g_new(int, structure->n_atoms);
    for (int i = 0; i < structure->n_atoms; i++)
        system->numbers[i] = structure->atoms[i].number;
    return true;
}
