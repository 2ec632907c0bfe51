#include "prep/define_layer.h"

#include "chem/selection.h"
#include "chem/selection_language.h"
#include "chem/units.h"
#include "prep/snapshot.h"

#include <string.h>

/* The file keeps the elements that it has. */
static bool select_model(const LayerOptions *options, const Structure *structure, bool *model,
                         Log *log, Error *error) {
    g_autoptr(Structure) copy = structure_slice(structure, 0, structure->n_atoms);
    copy->box = structure->box;
    if (options->model_indices || options->model_pdb)
        return fail(error, ERROR_USAGE, "leave one of them out",
                    "--model names the QM region, and so does --model-pdb or --model-indices");
    if (!guess_elements(copy, options->source.input, log, error))
        return false;
    if (select_by_names((SelectionScope){.structure = copy}, options->model, model, error))
        return true;
    error_prefix(error, "--model: ");
    return false;
}

static bool choose_model(const LayerOptions *options, const Structure *structure, bool *model,
                         Log *log, Error *error) {
    const char *indices = options->model_indices;
    if (options->model && !select_model(options, structure, model, log, error))
        return false;
    if (indices && options->model_pdb)
        log_warning(log, "--model-indices wins over --model-pdb");
    if (indices && !select_list(indices, !options->zero_based, structure->n_atoms, model, error)) {
        error_prefix(error, "--model-indices: ");
        return false;
    }
    if (!indices && options->model_pdb &&
        !select_by_file(options->model_pdb, structure, model, error))
        return false;
    if (!memchr(model, false, (size_t)structure->n_atoms))
        log_warning(
            log,
            "every atom is in the QM region, so the file has no layers: calculate without --parm");
    return memchr(model, true, (size_t)structure->n_atoms) ||
           fail(error, ERROR_USAGE, "name its atoms with --model, --model-indices or --model-pdb",
                "the QM region is empty");
}

/* Gives every model the layers of the first. */
static bool mark_models(Structure *all, const Layer *layers, int n_atoms, const char *input,
                        Error *error) {
    for (int start = 0; start < all->n_atoms; start += n_atoms) {
        if (structure_model_end(all, start) - start != n_atoms)
            return fail(error, ERROR_INPUT, "keep one model",
                        "%s: model %d has other atoms than the first", input,
                        all->atoms[start].model + 1);
        for (int i = 0; i < n_atoms; i++)
            all->atoms[start + i].b_factor = layer_b_factor(layers[i]);
    }
    return true;
}

/* Its old layers are of no account. */
static bool make_whole(Structure *structure, const bool *model, const char *path, Log *log) {
    for (int i = 0; i < structure->n_atoms; i++)
        structure->atoms[i].b_factor = NAN;
    return snapshot_make_whole(structure, &(SnapshotOptions){path, .region = model}, log);
}

bool stage_define_layer(const LayerOptions *options, Log *log, LayerCounts *result, Error *error) {
    g_autoptr(Entry) entry = source_read_entry(&options->source, log, error);
    if (!entry)
        return false;
    Structure first = *entry->structure;
    first.n_atoms = structure_model_end(&first, 0);
    g_autofree bool *model = g_new0(bool, first.n_atoms);
    g_autofree Layer *layers = g_new0(Layer, first.n_atoms);
    if (!choose_model(options, &first, model, log, error))
        return false;
    if (first.n_atoms < entry->structure->n_atoms)
        log_warning(log, "%s holds %d models; all get the layers of the first",
                    options->source.input, first.n_frames);
    bool moved = make_whole(&first, model, options->source.input, log);
    AtomField field = moved ? FIELD_B_FACTOR_AND_POSITION : FIELD_B_FACTOR;
    layers_around_model(&first, model, options->radius_freeze * BOHR_PER_ANGSTROM, layers);
    if (!mark_models(entry->structure, layers, first.n_atoms, options->source.input, error) ||
        (!options->dry_run && !entry_write(entry, field, NULL, options->output, error)))
        return false;
    *result = layers_announce(layers, first.n_atoms, log);
    log_line(log, LOG_MILESTONE, "Output: %s", options->output);
    return true;
}
