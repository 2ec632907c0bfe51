#include "workflow/pipeline/energies.h"

#include "workflow/pipeline/checks.h"
#include "workflow/pipeline/stage.h"

static bool run_freq(const Pipeline *pipeline, const Task *task, const void *x, StageRecord *record,
                     Error *error) {
    g_auto(FreqResult) result = {0};
    if (!stage_freq(task, x, &pipeline->options->freq, &result, error))
        return false;
    record->imaginary =
        g_array_set_size(g_array_copy(result.wavenumbers), (guint)result.n_imaginary);
    record->thermo = result.thermo;
    return pipeline->observer->freq(task, &pipeline->options->freq, &result, error);
}

static bool run_dft(const Pipeline *pipeline, const Task *task, const void *x, StageRecord *record,
                    Error *error) {
    g_auto(DftResult) result = {0};
    model_announce(task->calculator->model, task->log);
    if (!stage_dft(task, x, &result, error))
        return false;
    frames_add(record->frames, x, result.energy.total);
    return pipeline->observer->dft(task, &result, error);
}

/* One kind of stage at each of the three states. */
typedef struct {
    double *x[N_STATES];
    Stage stages[N_STATES];
    StageRecord records[N_STATES];
} StateStages;

static void state_stages_clear(StateStages *all) {
    for (int state = 0; state < N_STATES; state++) {
        g_free(all->x[state]);
        stage_clear(&all->stages[state]);
        stage_record_clear(&all->records[state]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StateStages, state_stages_clear)

static bool run_at_states(Pipeline *pipeline, const ReactionStep *step, StageKind kind,
                          StateStages *all, Error *error) {
    bool dft = kind == STAGE_DFT;
    const char *base = dft ? pipeline->options->dft_directory : pipeline->options->freq_directory;
    for (int state = 0; state < N_STATES; state++) {
        const double *x = all->x[state] = frames_geometry(step->states, state);
        all->stages[state] = (Stage){kind, dft ? run_dft : run_freq, x, .start = x};
        stage_place(&all->stages[state], pipeline, base, "%s/%s/%s", step->tag,
                    dft ? "dft" : "freq", state_labels[state]);
    }
    return pipeline_run_stages(pipeline, N_STATES, all->stages, all->records, error);
}

/* A correction stays NAN unless all three states have the modes that they should. */
static bool find_corrections(Pipeline *pipeline, ReactionStep *step, double corrections[N_STATES],
                             Error *error) {
    g_auto(StateStages) all = {0};
    if (!run_at_states(pipeline, step, STAGE_FREQ, &all, error))
        return pipeline_tolerate(pipeline, step, CHECK_FREQUENCIES, error);
    guint counts[N_STATES];
    for (int state = 0; state < N_STATES; state++)
        counts[state] = all.records[state].imaginary->len;
    bool sound = pipeline_check(
        pipeline, step, CHECK_FREQUENCIES, counts[0] == 0 && counts[1] == 1 && counts[2] == 0,
        "R, TS and P have %u, %u and %u imaginary modes", counts[0], counts[1], counts[2]);
    for (int state = 0; sound && state < N_STATES; state++) {
        step->thermo[state] = all.records[state].thermo;
        corrections[state] = step->thermo[state].free_energy;
    }
    return true;
}

static bool find_dft(Pipeline *pipeline, ReactionStep *step, Error *error) {
    g_auto(StateStages) all = {0};
    double *energies = step->energies[ENERGY_DFT];
    if (!run_at_states(pipeline, step, STAGE_DFT, &all, error))
        return pipeline_tolerate(pipeline, step, CHECK_DFT, error);
    for (int state = 0; state < N_STATES; state++)
        energies[state] = frames_energy(all.records[state].frames, 0);
    pipeline_check(pipeline, step, CHECK_DFT, true, "the SCF converged at R, TS and P");
    if (energies[STATE_TS] < energies[STATE_REACTANT])
        log_warning(pipeline->task.log, "%s DFT: the transition state lies below its reactant",
                    step->tag);
    return true;
}

static bool write_states(const Pipeline *pipeline, ReactionStep *step, Error *error) {
    GeometryPlace place = pipeline->task.place;
    place.directory = step->directory =
        g_build_filename(place.directory, "segments", step->tag, NULL);
    if (!directory_create(step->directory, error))
        return false;
    for (int state = 0; state < N_STATES; state++) {
        g_autofree double *x = frames_geometry(step->states, state);
        if (!geometry_write(&place, state_stems[state], x, frames_energy(step->states, state),
                            error))
            return false;
    }
    return true;
}

bool pipeline_find_energies(Pipeline *pipeline, ReactionStep *step, Error *error) {
    double corrections[N_STATES] = {NAN, NAN, NAN};
    if (!write_states(pipeline, step, error))
        return false;
    for (int state = 0; state < N_STATES; state++)
        step->energies[ENERGY_POTENTIAL][state] = frames_energy(step->states, state);
    if ((pipeline->options->with_thermo && !find_corrections(pipeline, step, corrections, error)) ||
        (pipeline->options->with_dft && !find_dft(pipeline, step, error)))
        return false;
    for (int state = 0; state < N_STATES; state++) {
        step->energies[ENERGY_GIBBS][state] =
            step->energies[ENERGY_POTENTIAL][state] + corrections[state];
        step->energies[ENERGY_GIBBS_DFT][state] =
            step->energies[ENERGY_DFT][state] + corrections[state];
    }
    return true;
}
