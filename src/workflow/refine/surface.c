#include "workflow/refine/surface.h"

#include "math/vector.h"
#include "qm/correction/corrected_engine.h"

static Model *corrected_model(const Trainer *trainer, Knowledge knowledge,
                              const TrainingPoint *anchor) {
    const Model *lower = trainer->lower->model;
    Model *model = model_at_level(lower, &lower->options.level);
    g_autofree char *name =
        g_strconcat(lower->name, " corrected to ", trainer->upper_model->name, NULL);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)trainer->set->store.model_hash, MODEL_HASH_LENGTH);
    g_checksum_update(sum, (const guchar *)&knowledge.hyper, sizeof knowledge.hyper);
    for (guint i = 0; i < knowledge.n_points + (anchor != NULL); i++) {
        const TrainingPoint *point =
            i < knowledge.n_points ? trainer->set->points->pdata[i] : anchor;
        g_checksum_update(sum, (const guchar *)&point->energy, sizeof point->energy);
    }
    g_strlcpy(model->name, name, sizeof model->name);
    g_stpcpy(model->hash, g_checksum_get_string(sum));
    return model;
}

static CorrectedSurface *surface_new(Trainer *trainer, Knowledge knowledge,
                                     const TrainingPoint *focus, const TrainingPoint *anchor,
                                     Error *error) {
    g_autoptr(CorrectedSurface) self = g_new(CorrectedSurface, 1);
    *self =
        (CorrectedSurface){trainer, .process = trainer_regress(trainer, knowledge, focus, error)};
    if (!self->process)
        return NULL;
    const TrainingPoint *start =
        anchor ? anchor : trainer->set->points->pdata[knowledge.n_points - 1];
    Difference difference = training_point_difference(start);
    self->engine = corrected_engine_new(trainer->lower->engine, trainer->upper->engine,
                                        model_point_charges(trainer->upper_model), self->process,
                                        anchor ? &difference : NULL);
    self->model = corrected_model(trainer, knowledge, anchor);
    self->calculator =
        calculator_with_engine(trainer->lower, self->model, self->engine, start->x, error);
    return self->calculator ? g_steal_pointer(&self) : NULL;
}

CorrectedSurface *corrected_surface_near(Trainer *trainer, const TrainingPoint *anchor,
                                         Error *error) {
    return surface_new(trainer, trainer_knowledge(trainer), anchor, anchor, error);
}

CorrectedSurface *corrected_surface_overall(Trainer *trainer, const TrainingPoint *anchor,
                                            Error *error) {
    return surface_new(trainer, trainer_knowledge(trainer), NULL, anchor, error);
}

CorrectedSurface *corrected_surface_from(Trainer *trainer, Knowledge knowledge, Error *error) {
    return surface_new(trainer, knowledge, NULL, NULL, error);
}

double corrected_surface_miss(const CorrectedSurface *self, const TrainingPoint *point) {
    g_autofree double *slopes = vector_new(point->observation->counts.size);
    return point->energy -
           gaussian_process_predict(self->process, point->observation->features, slopes);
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
