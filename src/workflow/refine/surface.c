#include "workflow/refine/surface.h"

#include "qm/correction/corrected_engine.h"

static Model *corrected_model(const CorrectedSurface *self, const TrainingPoint *anchor) {
    const Trainer *trainer = self->trainer;
    const Model *lower = trainer->lower->model;
    Model *model = model_at_level(lower, &lower->options.level);
    g_autofree char *name =
        g_strconcat(lower->name, " corrected to ", trainer->upper_model->name, NULL);
    g_autofree char *identity =
        g_strdup_printf("%s %a %a", trainer->set->store.model_hash,
                        gaussian_process_evidence(self->process), anchor ? anchor->energy : 0.0);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    g_strlcpy(model->name, name, sizeof model->name);
    g_stpcpy(model->hash, hash);
    return model;
}

/* Takes ownership of the process, which is NULL after an error. */
static CorrectedSurface *surface_new(Trainer *trainer, GaussianProcess *process,
                                     const TrainingPoint *anchor, Error *error) {
    if (!process)
        return NULL;
    const GPtrArray *points = trainer->set->points;
    const TrainingPoint *start = anchor ? anchor : points->pdata[points->len - 1];
    Difference difference = training_point_difference(start);
    g_autoptr(CorrectedSurface) self = g_new(CorrectedSurface, 1);
    *self =
        (CorrectedSurface){trainer, process,
                           .engine = corrected_engine_new(trainer->lower->engine,
                                                          model_point_charges(trainer->upper_model),
                                                          process, anchor ? &difference : NULL)};
    self->model = corrected_model(self, anchor);
    self->calculator =
        calculator_with_engine(trainer->lower, self->model, self->engine, start->x, error);
    return self->calculator ? g_steal_pointer(&self) : NULL;
}

CorrectedSurface *corrected_surface_near(Trainer *trainer, const TrainingPoint *anchor,
                                         Error *error) {
    return surface_new(trainer, trainer_regress(trainer, anchor, error), anchor, error);
}

CorrectedSurface *corrected_surface_overall(Trainer *trainer, const TrainingPoint *anchor,
                                            Error *error) {
    return surface_new(trainer, trainer_regress(trainer, NULL, error), anchor, error);
}

void corrected_surface_free(CorrectedSurface *self) {
    if (!self)
        return;
    if (self->calculator)
        calculator_absorb(self->trainer->lower, self->calculator);
    model_free(self->model);
    qm_engine_free(self->engine);
    gaussian_process_free(self->process);
    g_free(self);
}
