/* The files, figures and summary of a path's segments. */
#include "report/diagram.h"
#include "workflow/bond_changes.h"
#include "workflow/path_splitting.h"

static json_t *describe(const Task *task, const Segment *segment, guint number, bool *reacting) {
    const Frames *frames = segment->mep.frames;
    g_autofree double *first = frames_geometry(frames, 0);
    g_autofree double *last = frames_geometry(frames, -1);
    g_autoptr(GArray) changes = task_bond_changes(task, first, last);
    g_autofree char *text = bond_report_text(changes, task_system(task)->numbers, 1);
    double start = frames_energy(frames, 0);
    double barrier = (frames_energy(frames, frames_top(frames)) - start) * KCAL_PER_HARTREE;
    double change = (frames_energy(frames, -1) - start) * KCAL_PER_HARTREE;
    bond_changes_mark(changes, reacting);
    log_line(task->log, LOG_MILESTONE, "%s %u: barrier %.2f and change %+.2f kcal/mol\n%s",
             segment->is_bridge ? "Bridge" : "Segment", number, barrier, change, text);
    return json_pack("{s:i, s:o, s:s, s:b, s:i, s:f, s:f, s:s}", "index", (int)number, "tag",
                     json_sprintf("seg_%02u", number), "kind",
                     segment->is_bridge ? "bridge" : "seg", "converged", segment->mep.converged,
                     "n_images", frames_count(frames), "barrier_kcal", barrier, "delta_kcal",
                     change, "bond_changes", changes->len ? text : "");
}

static bool write_step(const Task *task, const Segment *segment, guint number,
                       const SplitOptions *settings, Error *error) {
    const Frames *frames = segment->mep.frames;
    g_autofree char *name = g_strdup_printf("segment %u", number);
    g_autofree char *path_stem = g_strdup_printf("mep_seg_%02u", number);
    g_autofree char *top_stem = g_strdup_printf("hei_seg_%02u", number);
    if (!segment->reacts && !segment->mep.converged)
        log_warning(task->log, "%s, in which no bond changes, did not converge", name);
    return !segment->reacts ||
           (mep_review(task, &segment->mep, &settings->mep, name, error) &&
            task_write_frames(task, path_stem, frames, error) &&
            task_write_frame(task, top_stem, frames, frames_top(frames), error));
}

static void stitch(const Task *task, Frames *whole, const Frames *frames,
                   const SplitOptions *settings) {
    const Potential *potential = task->level->potential;
    for (int i = 0; i < frames_count(frames); i++) {
        g_autofree double *x = frames_geometry(frames, i);
        g_autofree double *last = frames_count(whole) ? frames_geometry(whole, -1) : NULL;
        if (last && i == 0 && core_distance(potential, x, last) <= settings->stitch)
            continue;
        if (last && settings->mep.ends.superpose)
            superpose_if_free(potential, x, last);
        frames_add(whole, x, frames_energy(frames, i));
    }
}

/* A change of shape belongs to the state before the next reaction, so the diagram starts and ends
 * where the whole path does. */
static bool write_diagram(const Task *task, const GArray *segments, const Frames *whole,
                          Error *error) {
    g_autoptr(GArray) energies = g_array_new(FALSE, FALSE, sizeof(double));
    double step[] = {frames_energy(whole, 0), frames_energy(whole, frames_top(whole)), 0};
    for (guint i = 0; i < segments->len; i++) {
        const Segment *segment = &g_array_index(segments, Segment, i);
        if (!segment->reacts)
            continue;
        step[1] = frames_energy(segment->mep.frames, frames_top(segment->mep.frames));
        step[2] = frames_energy(segment->mep.frames, -1);
        diagram_add_step(energies, step);
    }
    if (!energies->len)
        diagram_add_step(energies, step);
    g_array_index(energies, double, energies->len - 1) = frames_energy(whole, -1);
    json_t *diagram = diagram_write(task, "MEP", "ΔE (kcal/mol)", energies, error);
    if (!diagram)
        return false;
    task_list_file(task, "energy_diagram_MEP.png");
    json_object_set_new(task->summary, "energy_diagrams", json_pack("[o]", diagram));
    return true;
}

bool segments_report(const Task *task, const GArray *segments, const SplitOptions *settings,
                     bool *converged, Error *error) {
    const System *system = task_system(task);
    g_autofree bool *reacting = g_new0(bool, system->structure->n_atoms);
    g_autoptr(Frames) whole =
        frames_new(task->level->potential, g_array_index(segments, Segment, 0).mep.frames->base);
    json_t *list = json_array();
    json_object_set_new(task->summary, "segments", list);
    for (guint i = 0; i < segments->len; i++) {
        const Segment *segment = &g_array_index(segments, Segment, i);
        json_array_append_new(list, describe(task, segment, i + 1, reacting));
        stitch(task, whole, segment->mep.frames, settings);
        *converged &=
            segment->mep.converged && (!segment->reacts || settings->mep.refined_later ||
                                       !mep_failed_to_climb(&segment->mep, &settings->mep));
        if (!write_step(task, segment, i + 1, settings, error))
            return false;
    }
    warn_of_near_cuts(system, reacting, task->log);
    json_object_update_new(task->summary, json_pack("{s:i, s:i}", "n_segments", (int)segments->len,
                                                    "n_images", frames_count(whole)));
    return task_write_frames(task, "mep", whole, error) &&
           task_plot_frames(task, "mep_plot.png", "Image", whole, 0, error) &&
           write_diagram(task, segments, whole, error);
}
