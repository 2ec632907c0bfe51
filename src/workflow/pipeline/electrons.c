#include "workflow/pipeline/electrons.h"

#include "math/vector.h"
#include "workflow/pipeline/checks.h"
#include "workflow/pipeline/stage.h"

static bool run_electrons(const Pipeline *pipeline, const Task *task, const void *states,
                          StageRecord *record, Error *error) {
    (void)pipeline;
    g_autofree double *gradient = vector_new(task_dimension(task));
    record->electrons.gap = INFINITY;
    for (int state = 0; state < N_STATES; state++) {
        g_autofree double *x = frames_geometry(states, state);
        if (!potential_high_level(task_potential(task), &(Point){x, 0, gradient}, 1, error))
            return false;
        g_auto(QmAnalysis) analysis = qm_analyse(task->calculator->state);
        record->electrons.excited[state] = analysis.excited_electrons;
        record->electrons.gap = fmin(record->electrons.gap, analysis.gap);
    }
    return true;
}

bool pipeline_check_electrons(Pipeline *pipeline, const ReactionStep *step, const Frames *states,
                              Error *error) {
    if (!(pipeline->task.calculator->engine->traits & QM_SMEARS))
        return true;
    g_autofree double *ts = frames_geometry(states, STATE_TS);
    g_auto(StageRecord) record = {0};
    g_auto(Stage) stage = {STAGE_ELECTRONS, run_electrons, states, ts,
                           .name = g_strdup_printf("%s/electrons", step ? step->tag : "path")};
    if (!pipeline_run_stages(pipeline, 1, &stage, &record, error))
        return pipeline_tolerate(pipeline, step, CHECK_ELECTRONS, error);
    size_t worst = cblas_idamax(N_STATES, record.electrons.excited, 1);
    double excited = record.electrons.excited[worst];
    double gap = record.electrons.gap;
    if (excited > MOST_EXCITED_ELECTRONS)
        pipeline_check(
            pipeline, step, CHECK_ELECTRONS, false,
            "they leak: at %s, %.2f of an electron lies above the lowest levels, and the "
            "HOMO-LUMO gap falls to %.2f eV",
            state_labels[worst], excited, gap * EV_PER_HARTREE);
    else
        pipeline_check(pipeline, step, CHECK_ELECTRONS, true,
                       "they fill whole orbitals, with a HOMO-LUMO gap of %.2f eV or more",
                       gap * EV_PER_HARTREE);
    return true;
}
