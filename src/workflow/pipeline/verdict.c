#include "workflow/pipeline/verdict.h"
#include "workflow/pipeline/checks.h"

#define FAR_UPHILL 20.0 /* kcal/mol */

static double overall(const GArray *profile) {
    return g_array_index(profile, double, profile->len - 1) - g_array_index(profile, double, 0);
}

/* Takes the steps in order. `lowest` is the lowest minimum so far. */
static void consider(Headline *headline, int segment, double start, double top, double *lowest) {
    *lowest = fmin(*lowest, start);
    if (headline->found && top - *lowest <= headline->barrier)
        return;
    headline->found = true;
    headline->segment = segment;
    headline->barrier = top - *lowest;
}

/* If any segment reacts, only those count. */
static Headline headline_of_path(const SegmentsResult *path) {
    const Segment *segments = (const Segment *)path->segments->data;
    g_autoptr(GArray) profile = segments_profile(path);
    Headline headline = {.of_path = true, .reaction_energy = overall(profile)};
    bool any_reacts = false;
    for (guint i = 0; i < path->segments->len; i++)
        any_reacts |= segment_reacts(&segments[i]);
    double lowest = INFINITY;
    for (guint i = 0; i < path->segments->len; i++) {
        const Frames *frames = segments[i].mep.frames;
        if (!any_reacts || segment_reacts(&segments[i]))
            consider(&headline, (int)i + 1, frames_energy(frames, 0),
                     frames_energy(frames, frames_top(frames)), &lowest);
        lowest = fmin(lowest, frames_energy(frames, 0));
    }
    return headline;
}

static Headline headline_of_steps(const GPtrArray *steps, EnergyKind kind, const GArray *profile) {
    Headline headline = {.kind = kind, .reaction_energy = overall(profile)};
    double lowest = INFINITY;
    for (guint i = 0; i < steps->len; i++) {
        const ReactionStep *step = steps->pdata[i];
        const double *energies = step->energies[kind];
        double offset = step_offset(step, kind);
        consider(&headline, step->index, energies[STATE_REACTANT] + offset,
                 energies[STATE_TS] + offset, &lowest);
        lowest = fmin(lowest, energies[STATE_PRODUCT] + offset);
    }
    return headline;
}

static bool has_own_states(const ReactionStep *step) {
    return step->states && (step->irc || step->basin.moved);
}

static Headline choose_headline(const PipelineResult *result) {
    bool beyond_path = false;
    for (guint i = 0; i < result->steps->len; i++)
        beyond_path |= has_own_states(result->steps->pdata[i]);
    for (int kind = N_ENERGY_KINDS - 1; kind >= (beyond_path ? ENERGY_POTENTIAL : ENERGY_GIBBS);
         kind--) {
        g_autoptr(GArray) profile = pipeline_profile(result, (EnergyKind)kind);
        if (profile)
            return headline_of_steps(result->steps, (EnergyKind)kind, profile);
    }
    return result->path.whole ? headline_of_path(&result->path) : (Headline){0};
}

static void join(const ReactionStep *before, ReactionStep *step, double gap) {
    step->offset = before->offset + frames_energy(before->states, STATE_PRODUCT) + gap -
                   frames_energy(step->states, STATE_REACTANT);
}

/* Each step's environment settles on its own, so their energies have different zeros. They are
 * joined as the path joins them: a reactant lies as far from the product before it as it does
 * there. */
static void join_steps(const GPtrArray *steps) {
    for (guint i = 1; i < steps->len; i++) {
        const ReactionStep *before = steps->pdata[i - 1];
        ReactionStep *step = steps->pdata[i];
        if (!before->states || !step->states)
            return;
        double gap = frames_energy(step->segment->mep.frames, 0) -
                     frames_energy(before->segment->mep.frames, -1);
        join(before, step, gap);
        if (before->refined && step->refined)
            join(before->refined, step->refined, gap);
    }
}

/* The refined steps leave out whatever lies between them, such as a change of shape. */
static void warn_of_gaps(const PipelineResult *result, Log *log) {
    guint count = result->steps->len;
    double before = frames_energy(result->path.whole, 0);
    for (guint i = 0; count && i <= count; i++) {
        const ReactionStep *step = i < count ? result->steps->pdata[i] : NULL;
        if (step && !step_has_energies(step, ENERGY_POTENTIAL))
            return;
        double start = step ? step->energies[ENERGY_POTENTIAL][STATE_REACTANT]
                            : frames_energy(result->path.whole, -1);
        double gap = (start - before) * KCAL_PER_HARTREE;
        bool warned = step && fabs(gap - step->drift.energy * KCAL_PER_HARTREE) < 0.01;
        if (fabs(gap) > LARGE_DRIFT && !warned)
            log_warning(log,
                        "%s lies %+.2f kcal/mol from %s, which the barriers and the overall energy "
                        "leave out",
                        step ? "a step's reactant" : "the path's end", gap,
                        i ? "the product of the step before it" : "the path's start");
        before = step ? step->energies[ENERGY_POTENTIAL][STATE_PRODUCT] : 0;
    }
}

void pipeline_judge(Pipeline *pipeline, bool finished) {
    PipelineResult *result = pipeline->result;
    const PipelineCheck *failure = first_failure(result);
    if (has_movable_environment(task_potential(&pipeline->task)))
        join_steps(result->steps);
    else if (result->path.whole)
        warn_of_gaps(result, pipeline->task.log);
    result->judged = true;
    result->finished = finished;
    result->headline = choose_headline(result);
    if (task_system(&pipeline->task)->topology && result->headline.found &&
        result->headline.reaction_energy * KCAL_PER_HARTREE > FAR_UPHILL)
        log_warning(
            pipeline->task.log,
            "the product lies %.1f kcal/mol above the reactant, which is seldom so in an enzyme: "
            "the input may be the product's complex, or have the wrong pose or protonation",
            result->headline.reaction_energy * KCAL_PER_HARTREE);
    result->status = !result->headline.found ? PIPELINE_FAILED
                     : failure               ? PIPELINE_PARTIAL
                                             : PIPELINE_SUCCESS;
    if (failure)
        result->hint = check_hint(failure->kind, pipeline->task.calculator->model);
}
