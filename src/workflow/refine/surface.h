/* The lower level plus what has been learnt so far, as a calculator that any stage can use. Later
 * training does not change it. */
#pragma once

#include "workflow/refine/trainer.h"

typedef struct {
    Trainer *trainer;
    GaussianProcess *process;
    QmEngine *engine;
    Model *model; /* its name and hash say that it is corrected */
    Calculator *calculator;
} CorrectedSurface;

/* The first is for a search near `anchor`, and the second for the whole reaction. Either has the
 * upper level's own energy and forces at its anchor. The second may have none, as for dynamics. The
 * trainer must outlive them. */
CorrectedSurface *corrected_surface_near(Trainer *trainer, const TrainingPoint *anchor,
                                         Error *error);
CorrectedSurface *corrected_surface_overall(Trainer *trainer, const TrainingPoint *anchor,
                                            Error *error);
/* The second without an anchor, from what was known at some time. */
CorrectedSurface *corrected_surface_from(Trainer *trainer, Knowledge knowledge, Error *error);
/* The upper level's energy at a point, less that of a surface without an anchor, in hartree. */
double corrected_surface_miss(const CorrectedSurface *surface, const TrainingPoint *point);
/* Its gradients are added to the lower calculator's counts. */
void corrected_surface_free(CorrectedSurface *surface);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CorrectedSurface, corrected_surface_free)
