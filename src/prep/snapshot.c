#include "prep/snapshot.h"

#include "chem/imaging.h"
#include "chem/layers.h"

#include <string.h>

#define NOTICE " is a periodic snapshot, and was made whole: "
#define BOX_HINT                                                                                   \
    "give the snapshot with its own box, as a restart or as a PDB file with its CRYST1 line, or "  \
    "image it first with cpptraj's autoimage or gmx trjconv"

bool snapshot_is_notice(const char *warning) {
    return strstr(warning, NOTICE) != NULL;
}

static Imaging image(const Structure *structure, const SnapshotOptions *options,
                     const PeriodicBox *box, const double *target, double *x) {
    g_autoptr(Graph) bonds = options->topology ? topology_bonds(options->topology) : NULL;
    bool has_region = options->region && memchr(options->region, true, (size_t)structure->n_atoms);
    return imaging_apply(
        structure, &(ImagingOptions){box, bonds, has_region ? options->region : NULL, target}, x);
}

/* The box in which the structure is `alike` over again; NULL if it is another snapshot. */
static const PeriodicBox *shared_box(const Structure *structure, const Structure *alike) {
    if (!alike || alike->n_atoms != structure->n_atoms)
        return NULL;
    const PeriodicBox *box = structure->box.exists ? &structure->box : &alike->box;
    return box->exists && imaging_same_snapshot(structure, box, alike->x) ? box : NULL;
}

/* Appends to `text` what became of the layers. */
static void redraw_layers(Structure *structure, const double *wrapped, GString *text) {
    g_autofree Layer *layers = g_new(Layer, structure->n_atoms);
    double radius = 0;
    if (!layers_from_b_factors(structure, layers) ||
        !layers_were_measured_at(structure, wrapped, layers, &radius))
        return;
    g_autofree bool *model = g_new(bool, structure->n_atoms);
    g_autofree Layer *redrawn = g_new(Layer, structure->n_atoms);
    for (int i = 0; i < structure->n_atoms; i++)
        model[i] = layers[i] == LAYER_ML;
    layers_around_model(structure, model, radius, redrawn);
    int n_changed = 0;
    for (int i = 0; i < structure->n_atoms; i++)
        if (redrawn[i] != layers[i]) {
            structure->atoms[i].b_factor = layer_b_factor(redrawn[i]);
            n_changed++;
        }
    if (n_changed)
        g_string_append_printf(text,
                               "; its movable layer of %g Å was measured before that, so %d atoms "
                               "changed layer",
                               radius * ANGSTROM_PER_BOHR, n_changed);
}

bool snapshot_make_whole(Structure *structure, const SnapshotOptions *options, Log *log) {
    const PeriodicBox *shared = shared_box(structure, options->alike);
    if (shared)
        structure->box = *shared;
    if (!structure->box.exists)
        return false;
    if (!imaging_box_fits(structure, &structure->box)) {
        log_warning(log, "%s overlaps its own images, so its box is not used, and no atom is moved",
                    options->path);
        structure->box = (PeriodicBox){0};
        return false;
    }
    size_t size = 3 * (size_t)structure->n_atoms * sizeof *structure->x;
    Structure wrapped = *structure;
    g_autofree double *before = wrapped.x = g_memdup2(structure->x, size);
    Imaging moved =
        image(&wrapped, options, &wrapped.box, shared ? options->alike->x : NULL, structure->x);
    if (!moved.n_atoms)
        return false;
    g_autoptr(GString) text = g_string_append(g_string_new(options->path), NOTICE);
    g_string_append_printf(text, "%d atoms of %d molecules were moved by box vectors",
                           moved.n_atoms, moved.n_molecules);
    if (moved.n_split)
        g_string_append_printf(text, ", and %d of those molecules had been split", moved.n_split);
    redraw_layers(structure, before, text);
    log_warning(log, "%s", text->str);
    return true;
}

static const PeriodicBox *other_box(const SnapshotOptions *options) {
    if (options->alike && options->alike->box.exists)
        return &options->alike->box;
    const Topology *topology = options->topology;
    return topology && topology->names->box.exists ? &topology->names->box : NULL;
}

bool snapshot_check_whole(const Structure *structure, const SnapshotOptions *options, Log *log,
                          Error *error) {
    const PeriodicBox *box = other_box(options);
    if (structure->box.exists || !box || !imaging_box_fits(structure, box))
        return true;
    g_autofree double *x = g_new(double, 3 * (size_t)structure->n_atoms);
    Imaging found = image(structure, options, box, NULL, x);
    if (found.solute_was_away)
        return fail(error, ERROR_INPUT, BOX_HINT,
                    "%s is wrapped, with a part of its solute a box away, but does not give the "
                    "box; that of another file may be of another time, and is not used",
                    options->path);
    if (found.solvent_was_away && options->region)
        log_warning(log,
                    "the QM region lies at a face of the periodic box, with no solvent beyond it, "
                    "but %s does not give the box: " BOX_HINT,
                    options->path);
    return true;
}
