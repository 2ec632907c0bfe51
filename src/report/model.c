#include "report/model.h"

/* Energies can be compared only if their digests agree. */
static void report_charges(const EmbeddingCharges *set, json_t *summary) {
    g_autofree char *digest = g_compute_checksum_for_data(
        G_CHECKSUM_SHA256, (const guchar *)set->atoms, (size_t)set->size * sizeof *set->atoms);
    json_object_update_new(summary, json_pack("{s:i, s:s#}", "n_embedding_charges", set->size,
                                              "embedding_set", digest, 12));
}

static void report_runtime(const QmEngine *engine, LevelKind kind, json_t *summary) {
    QmRuntime runtime = qm_engine_runtime(engine);
    if (runtime.precision[0])
        json_object_set_new(summary, "mlip_precision", json_text(runtime.precision));
    if (engine->traits & QM_IN_WORKER)
        json_object_set_new(summary, "mlip_package",
                            json_text(runtime.package[0] ? runtime.package : NULL));
    if (kind == LEVEL_ML)
        json_object_update_new(summary,
                               json_pack("{s:f, s:f}", "model_seconds", runtime.model_seconds,
                                         "worker_seconds", runtime.worker_seconds));
    if (runtime.gpu_name[0])
        json_object_set_new(summary, "environment",
                            json_pack("{s:s, s:o, s:f, s:o}", "device", "cuda", "gpu_name",
                                      json_text(runtime.gpu_name), "gpu_vram_gb",
                                      runtime.gpu_memory, "cuda_version",
                                      json_text(runtime.cuda_version)));
}

void report_model(const Calculator *calculator, json_t *summary) {
    const Model *model = calculator->model;
    const ModelOptions *options = &model->options;
    const System *system = model->system;
    const QmRegion *region = system->region;
    const char *mm_backend = options->with_openmm ? "openmm" : "hessian_ff";
    json_object_update_new(
        summary,
        json_pack("{s:o, s:s?, s:s, s:o, s:o, s:s?, s:o, s:s, s:s?, s:s, s:b, s:i, s:i, s:i}",
                  "level", json_text(model->name), "embedding", model->embedding, "model_hash",
                  model->hash, "charge", region ? json_integer(system->charge) : json_null(),
                  "spin", region ? json_integer(system->multiplicity) : json_null(), "backend",
                  options->level.backend, "mlip_model", json_text(options->level.method),
                  "mlip_precision", "fp64", "mm_backend", system->topology ? mm_backend : NULL,
                  "link_atom_method", region && region->method == LINK_FIXED ? "fixed" : "scaled",
                  "use_cmap", !options->without_cmap, "n_link_atoms", region ? region->n_links : 0,
                  "n_gradient_calls", (int)calculator->counts.n_gradients,
                  "n_hessian_gradient_calls", (int)calculator->counts.n_hessian_gradients));
    if (system->region_text)
        json_object_set_new(summary, "qm_region", json_text(system->region_text));
    if (model->charges)
        report_charges(model->charges, summary);
    if (calculator->engine)
        report_runtime(calculator->engine, options->level.kind, summary);
}

json_t *report_files(json_t *summary) {
    if (!json_object_get(summary, "files"))
        json_object_set_new(summary, "files", json_object());
    return json_object_get(summary, "files");
}

void report_task(const Task *task, json_t *summary) {
    const TaskOutput *output = task->output;
    const QmCounts *counts = &task->calculator->counts;
    report_model(task->calculator, summary);
    json_object_update_new(
        summary,
        json_pack("{s:i, s:i}", "n_gradient_calls", counts->n_gradients - output->gradients_before,
                  "n_hessian_gradient_calls",
                  counts->n_hessian_gradients - output->hessian_gradients_before));
    if (!isnan(output->gap))
        json_object_set_new(summary, "homo_lumo_gap_ev", json_finite(output->gap * EV_PER_HARTREE));
    for (guint i = 0; i < output->files->len; i++) {
        g_autofree char *key = g_strdelimit(g_strdup(output->files->pdata[i]), ".", '_');
        json_set_by_text(report_files(summary), key, json_text(output->files->pdata[i]));
    }
}
