#include "workflow/pipeline/electrons.h"

#include "math/vector.h"
#include "workflow/pipeline/checks.h"

/* In e. At 300 K one pair of levels reaches it with a gap of 0.24 eV. */
#define MOST_EXCITED 0.02

bool pipeline_check_electrons(Pipeline *pipeline, const ReactionStep *step, const Frames *states,
                              Error *error) {
    const Task *task = &pipeline->task;
    if (!(task->calculator->engine->traits & QM_SMEARS))
        return true;
    g_autofree double *gradient = vector_new(task_dimension(task));
    ReactionState worst = STATE_TS;
    double excited = -1;
    double gap = INFINITY;
    for (ReactionState state = 0; state < N_STATES; state++) {
        g_autofree double *x = frames_geometry(states, (int)state);
        if (!potential_high_level(task_potential(task), &(Point){x, 0, gradient}, 1, error))
            return pipeline_tolerate(pipeline, step, CHECK_ELECTRONS, error);
        g_auto(QmAnalysis) analysis = qm_analyse(task->calculator->state);
        worst = analysis.excited_electrons > excited ? state : worst;
        excited = fmax(excited, analysis.excited_electrons);
        gap = fmin(gap, analysis.gap);
    }
    if (excited > MOST_EXCITED)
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
