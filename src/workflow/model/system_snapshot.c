/* Makes a periodic input whole around the QM region. */
#include "workflow/model/system_steps.h"

#include "chem/extra_points.h"
#include "prep/snapshot.h"

/* The reference has the layers, so it is there that they may have to be redrawn. */
static void make_reference_whole(System *system, SnapshotOptions options, Log *log) {
    Structure *reference = system->reference;
    options.path = system->options.reference;
    for (int i = 0; i < reference->n_atoms; i++)
        reference->atoms[i] = system->structure->atoms[i];
    if (system->structure->extra_points)
        reference->extra_points = g_array_ref(system->structure->extra_points);
    if (snapshot_make_whole(reference, &options, log))
        for (int i = 0; i < reference->n_atoms; i++)
            system->structure->atoms[i].b_factor = reference->atoms[i].b_factor;
}

bool system_make_whole(System *system, Log *log, Error *error) {
    Structure *structure = system->structure;
    SnapshotOptions options = {system->options.input, system->topology,
                               system->topology ? system->in_qm : NULL, system->options.alike};
    if (system->reference)
        make_reference_whole(system, options, log);
    if (!structure->box.exists && !(options.alike && options.alike->box.exists))
        options.alike = system->reference;
    if (snapshot_make_whole(structure, &options, log))
        extra_points_place(structure->extra_points, structure->x);
    return snapshot_check_whole(structure, &options, log, error);
}
