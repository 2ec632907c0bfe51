#include "workflow/pipeline/result.h"

const char *const state_labels[N_STATES] = {"R", "TS", "P"};
const char *const state_stems[N_STATES] = {"reactant", "ts", "product"};

static void clear_check(void *data) {
    PipelineCheck *check = data;
    g_free(check->name);
    g_free(check->detail);
}

static void clear_timing(void *timing) {
    g_free(((StageTiming *)timing)->stage);
}

static void free_step(void *data) {
    ReactionStep *step = data;
    g_clear_pointer(&step->imaginary, g_array_unref);
    g_free(step->irc_directory);
    frames_free(step->irc);
    g_free(step->mode);
    g_clear_pointer(&step->bond_changes, g_array_unref);
    g_free(step->directory);
    frames_free(step->states);
    g_clear_pointer(&step->refined, free_step);
    g_free(step);
}

PipelineResult pipeline_result_new(void) {
    PipelineResult result = {g_array_new(FALSE, FALSE, sizeof(PipelineCheck)),
                             g_array_new(FALSE, FALSE, sizeof(StageTiming)),
                             .steps = g_ptr_array_new_with_free_func(free_step),
                             .printed = strings_new(), .listed = strings_new()};
    g_array_set_clear_func(result.checks, clear_check);
    g_array_set_clear_func(result.timings, clear_timing);
    return result;
}

void pipeline_result_clear(PipelineResult *result) {
    g_array_unref(result->checks);
    g_array_unref(result->timings);
    g_ptr_array_unref(result->steps);
    g_ptr_array_unref(result->printed);
    g_ptr_array_unref(result->listed);
    segments_result_clear(&result->path);
    g_clear_pointer(&result->conformers, g_array_unref);
    g_clear_pointer(&result->regions, g_array_unref);
}

ReactionStep *pipeline_result_add_step(PipelineResult *result, int index, const Segment *segment) {
    ReactionStep *step = g_new(ReactionStep, 1);
    *step = (ReactionStep){.index = index, .segment = segment};
    g_snprintf(step->tag, sizeof step->tag, "seg_%02d", index);
    for (int kind = 0; kind < N_ENERGY_KINDS; kind++)
        for (int state = 0; state < N_STATES; state++)
            step->energies[kind][state] = NAN;
    g_ptr_array_add(result->steps, step);
    return step;
}

int path_peak(const Frames *path) {
    int peak = frames_top(path);
    double lowest = frames_energy(path, 0);
    double greatest_rise = 0;
    for (int i = 1; i + 1 < frames_count(path); i++) {
        double energy = frames_energy(path, i);
        if (energy >= frames_energy(path, i + 1) && energy - lowest > greatest_rise) {
            peak = i;
            greatest_rise = energy - lowest;
        }
        lowest = fmin(lowest, energy);
    }
    return peak;
}

Frames *path_states(const Potential *potential, const Frames *path) {
    int picks[N_STATES] = {0, path_peak(path), frames_count(path) - 1};
    Frames *states = frames_new(potential, path->base);
    for (int state = 0; state < N_STATES; state++)
        frames_append(states, path, picks[state], picks[state]);
    return states;
}

GArray *pipeline_profile(const PipelineResult *result, EnergyKind kind) {
    g_autoptr(GArray) energies = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < result->steps->len; i++) {
        const ReactionStep *step = result->steps->pdata[i];
        if (!step_has_energies(step, kind))
            return NULL;
        double levels[N_STATES];
        for (int state = 0; state < N_STATES; state++)
            levels[state] = step->energies[kind][state] + step_offset(step, kind);
        profile_add_step(energies, levels);
    }
    return energies->len ? g_steal_pointer(&energies) : NULL;
}

const ReactionStep *pipeline_limiting_step(const PipelineResult *result) {
    for (guint i = 0; result->headline.found && i < result->steps->len; i++) {
        const ReactionStep *step = result->steps->pdata[i];
        if (step->index == result->headline.segment && step->directory &&
            (step->irc || step->segment))
            return step;
    }
    return NULL;
}
