#include "prep/define_layer.h"

#include "chem/selection.h"
#include "cli/job.h"
#include "io/entry.h"
#include "prep/structures.h"
#include "workflow/model/system.h"

#include <string.h>

static bool choose_model(const LayerOptions *plan, const Structure *structure, bool *model,
                         Log *log, Error *error) {
    const char *indices = plan->model_indices;
    if (indices && plan->model_pdb)
        log_warning(log, "--model-indices wins over --model-pdb");
    if (indices && !select_list(indices, !plan->zero_based, structure->n_atoms, model, error)) {
        error_prefix(error, "--model-indices: ");
        return false;
    }
    if (!indices && plan->model_pdb && !select_by_file(plan->model_pdb, structure, model, error))
        return false;
    if (!memchr(model, false, (size_t)structure->n_atoms))
        log_warning(
            log,
            "every atom is in the QM region, so the file has no layers: calculate without --parm");
    return memchr(model, true, (size_t)structure->n_atoms) ||
           fail(error, ERROR_USAGE, "name its atoms with --model-indices or --model-pdb",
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

bool stage_define_layer(const LayerOptions *plan, Log *log, json_t *summary, Error *error) {
    g_autoptr(Entry) entry = entry_read(plan->input, error);
    if (!entry)
        return false;
    Structure first = *entry->structure;
    first.n_atoms = structure_model_end(&first, 0);
    g_autofree bool *model = g_new0(bool, first.n_atoms);
    g_autofree Layer *layers = g_new0(Layer, first.n_atoms);
    if (!choose_model(plan, &first, model, log, error))
        return false;
    if (first.n_frames > 1)
        log_warning(log, "%s holds %d models; all get the layers of the first", plan->input,
                    first.n_frames);
    layers_around_model(&first, model, plan->radius_freeze * BOHR_PER_ANGSTROM, layers);
    if (!mark_models(entry->structure, layers, first.n_atoms, plan->input, error) ||
        (!plan->dry_run && !entry_write(entry, FIELD_B_FACTOR, NULL, plan->output, error)))
        return false;
    json_object_update_new(summary, describe_layers(layers, first.n_atoms, log));
    json_object_update_new(
        summary, json_pack("{s:s, s:o}", "status", "ok", "output_pdb", json_path(plan->output)));
    log_line(log, LOG_MILESTONE, "Output: %s", plan->output);
    return true;
}

bool run_define_layer(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    const char *input = settings_text(settings, "input");
    g_autofree char *output = output_beside(input, settings_text(settings, "output"), "_layered");
    LayerOptions plan = {.input = input,
                         .output = output,
                         .model_pdb = settings_text(settings, "model_pdb"),
                         .model_indices = settings_text(settings, "model_indices"),
                         .zero_based = !settings_bool(settings, "one_based"),
                         .radius_freeze = settings_real(settings, "radius_freeze"),
                         .dry_run = job->dry_run};
    return stage_define_layer(&plan, &job->log, job->summary, error);
}
