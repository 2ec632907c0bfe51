/* Reads the structure, its reference PDB and its topology. */
#include "workflow/model/system_steps.h"

#include "chem/residue.h"
#include "prep/structures.h"

#include <string.h>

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
    const SystemOptions *options = &system->options;
    SourceFiles files = {0};
    bool ok = source_read(&(StructureSource){options->input, options->reference, options->topology,
                                             options->frame, .trust_order = options->trust_order},
                          &files, log, error);
    const Structure *structure = system->structure = files.structure;
    const Topology *topology = system->topology = files.topology;
    system->reference = files.reference;
    if (!ok || (!topology && !complete_elements(system, log, error)))
        return false;
    for (guint i = 0; topology && i < topology->cautions->len; i++)
        log_warning(log, "%s has %s", options->topology,
                    (const char *)topology->cautions->pdata[i]);
    system->numbers = g_new(int, structure->n_atoms);
    for (int i = 0; i < structure->n_atoms; i++)
        system->numbers[i] = structure->atoms[i].number;
    return true;
}
