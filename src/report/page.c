#include "report/page.h"

#include "base/file.h"
#include "math/vector.h"
#include "report/document.h"
#include "report/plot/page.h"
#include "report/viewer/viewer.h"

enum { MODE_FRAMES = 17 }; /* odd, so that the middle one is the transition state */

static Frames *copy_of(const Task *task, const Frames *frames) {
    Frames *copy = frames_new(task_potential(task), frames->base);
    frames_append(copy, frames, 0, frames_count(frames) - 1);
    return copy;
}

/* The step's own three states stand in it, for those of a refined step are the upper level's. */
static Frames *irc_through_states(const Task *task, const ReactionStep *step) {
    Frames *path = frames_new(task_potential(task), step->irc->base);
    int last = frames_count(step->irc) - 1;
    for (int i = 0; i <= last; i++) {
        int state = i == 0 ? STATE_REACTANT : i == last ? STATE_PRODUCT : STATE_TS;
        if (state == STATE_TS && i != step->irc_top)
            frames_append(path, step->irc, i, i);
        else
            frames_append(path, step->states, state, state);
    }
    return path;
}

/* From one side of the transition state to the other. */
static Frames *swing_mode(const Task *task, const ReactionStep *step) {
    size_t n = task_dimension(task);
    g_autofree double *ts = frames_geometry(step->states, STATE_TS);
    Frames *swing = frames_new(task_potential(task), ts);
    for (int i = 0; i < MODE_FRAMES; i++) {
        g_autofree double *x = vector_copy(n, ts);
        vector_add(n, x, -cos(G_PI * i / (MODE_FRAMES - 1)), step->mode);
        frames_add(swing, x, NAN);
    }
    return swing;
}

static void add_step(const Task *task, const ReactionStep *step, GPtrArray *scenes) {
    if (!step || !step->irc)
        return;
    Scene *path = scenes_add(scenes, g_strconcat(step->tag, ": reaction path (IRC)", NULL),
                             irc_through_states(task, step), g_array_ref(step->bond_changes));
    scene_mark(path, 0, "Reactant", false);
    scene_mark(path, step->irc_top, "Transition state", true);
    scene_mark(path, frames_count(step->irc) - 1, "Product", false);
    Scene *mode = scenes_add(scenes, g_strconcat(step->tag, ": imaginary mode", NULL),
                             swing_mode(task, step), g_array_ref(step->bond_changes));
    scene_mark(mode, MODE_FRAMES / 2, "Transition state", true);
}

/* Its tops have not been verified, so none is called a transition state. */
static void add_path(const Task *task, const SegmentsResult *path, GPtrArray *scenes) {
    Scene *scene = scenes_add(
        scenes, g_strdup(path->converged ? "Minimum-energy path" : "Path, not converged"),
        copy_of(task, path->whole), task_bond_changes_along(task, path->whole));
    const char *top = path->converged ? "Highest image" : "Highest image, not converged";
    scene_mark(scene, 0, "Start", false);
    scene_mark(scene, frames_count(path->whole) - 1, "End", false);
    for (guint i = 0; i < path->segments->len; i++) {
        const Segment *segment = &g_array_index(path->segments, Segment, i);
        const Frames *frames = segment->mep.frames;
        double highest = frames_energy(frames, frames_top(frames));
        if (segment_reacts(segment) || path->segments->len == 1)
            scene_mark(scene, frames_nearest_in_energy(path->whole, highest), top, true);
    }
}

/* The step that the verdict is about comes first. */
static GPtrArray *list_scenes(const Pipeline *pipeline) {
    const Task *task = &pipeline->task;
    const PipelineResult *result = pipeline->result;
    GPtrArray *scenes = scenes_new();
    for (int is_other = 0; is_other < 2; is_other++)
        for (guint i = 0; i < result->steps->len; i++) {
            const ReactionStep *step = result->steps->pdata[i];
            if ((step->index != result->headline.segment) != is_other)
                continue;
            add_step(task, step->refined, scenes);
            add_step(task, step, scenes);
        }
    if (result->path.whole)
        add_path(task, &result->path, scenes);
    if (!scenes->len)
        frames_add(scenes_add(scenes, g_strdup("The structure as it was given"),
                              frames_new(task_potential(task), pipeline->x), NULL)
                       ->frames,
                   pipeline->x, NAN);
    return scenes;
}

bool report_page(const Pipeline *pipeline, const json_t *summary, Error *error) {
    const Task *task = &pipeline->task;
    g_autoptr(GString) page = document_new("Reaction report", error);
    if (!page)
        return false;
    g_autoptr(GPtrArray) scenes = list_scenes(pipeline);
    g_autofree char *path = task_path(task, "report.html");
    document_verdict(page, summary);
    page_add_conformers(page, summary);
    viewer_add(page, task, scenes, NULL);
    page_add_energies(page, summary);
    page_add_regions(page, summary);
    page_add_distances(page, pipeline);
    document_checks(page, summary, task->log->warnings);
    document_methods(page, summary);
    page_add_timings(page, summary);
    if (!page_add_scripts(page, PLOT_SCRIPTS " " VIEWER_SCRIPTS, error) ||
        !file_write(path, page->str, page->len, error))
        return false;
    task_list_file(task, "report.html");
    log_line(task->log, LOG_MILESTONE, "Report: %s", path);
    return true;
}
