#include "workflow/pipeline/verdict.h"

static double overall(const GArray *profile) {
    return g_array_index(profile, double, profile->len - 1) - g_array_index(profile, double, 0);
}

static void consider(Headline *headline, int segment, double barrier) {
    if (headline->found && barrier <= headline->barrier)
        return;
    headline->found = true;
    headline->segment = segment;
    headline->barrier = barrier;
}

/* If any segment reacts, only those count. */
static Headline headline_of_path(const SegmentsResult *path) {
    const Segment *segments = (const Segment *)path->segments->data;
    g_autoptr(GArray) profile = segments_profile(path);
    Headline headline = {.of_path = true, .reaction_energy = overall(profile)};
    bool any_reacts = false;
    for (guint i = 0; i < path->segments->len; i++)
        any_reacts |= segment_reacts(&segments[i]);
    for (guint i = 0; i < path->segments->len; i++) {
        const Frames *frames = segments[i].mep.frames;
        if (!any_reacts || segment_reacts(&segments[i]))
            consider(&headline, (int)i + 1,
                     frames_energy(frames, frames_top(frames)) - frames_energy(frames, 0));
    }
    return headline;
}

static Headline choose_headline(const PipelineResult *result) {
    for (int kind = N_ENERGY_KINDS - 1; kind >= 0; kind--) {
        g_autoptr(GArray) profile = pipeline_profile(result, (EnergyKind)kind);
        if (!profile)
            continue;
        Headline headline = {.kind = (EnergyKind)kind, .reaction_energy = overall(profile)};
        for (guint i = 0; i < result->steps->len; i++) {
            const ReactionStep *step = result->steps->pdata[i];
            consider(&headline, step->index,
                     step->energies[kind][STATE_TS] - step->energies[kind][STATE_REACTANT]);
        }
        return headline;
    }
    return result->path.whole ? headline_of_path(&result->path) : (Headline){0};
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
    bool all_passed = true;
    for (guint i = 0; i < result->checks->len; i++)
        all_passed &= g_array_index(result->checks, PipelineCheck, i).passed;
    if (result->path.whole)
        warn_of_gaps(result, pipeline->task.log);
    result->judged = true;
    result->finished = finished;
    result->headline = choose_headline(result);
    result->status = !result->headline.found ? PIPELINE_FAILED
                     : all_passed            ? PIPELINE_SUCCESS
                                             : PIPELINE_PARTIAL;
}
