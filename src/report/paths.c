#include "report/paths.h"

#include "report/bonds.h"
#include "workflow/bond_changes.h"

bool report_path(const Task *task, const MepOptions *options, const PathResult *result,
                 json_t *summary, Error *error) {
    const Frames *frames = result->mep.frames;
    int top = frames_top(frames);
    json_t *energies = json_array();
    for (int i = 0; i < frames_count(frames); i++)
        json_array_append_new(energies, json_real(frames_energy(frames, i)));
    json_object_update_new(
        summary,
        json_pack("{s:s, s:s, s:b, s:b, s:i, s:i, s:o, s:f, s:f, s:i, s:f, s:f, s:f, s:o}",
                  "status", result->converged ? "converged" : "not_converged", "mep_mode",
                  options->path.method == PATH_MAXFLUX ? "dmf" : "gsm", "converged",
                  result->converged, "climbed", result->mep.climbed, "n_cycles",
                  result->mep.n_cycles, "n_images", frames_count(frames), "image_energies_hartree",
                  energies, "reactant_energy_hartree", frames_energy(frames, 0),
                  "product_energy_hartree", frames_energy(frames, -1), "hei_index", top,
                  "hei_energy_hartree", frames_energy(frames, top), "barrier_kcal",
                  frames_kcal(frames, top), "delta_kcal", frames_kcal(frames, -1), "bond_changes",
                  report_bond_changes(result->bond_changes, task_system(task)->numbers, 1)));
    return draw_profile(task, "mep_plot.png", "Image", frames, error);
}

Diagram segments_diagram(const Task *task, const SegmentsResult *result, const GArray *profile) {
    return (Diagram){task->place.directory,         "MEP",        "ΔE (kcal/mol)",
                     (const double *)profile->data, profile->len, !result->converged};
}

bool draw_segments(const Task *task, const SegmentsResult *result, Error *error) {
    g_autoptr(GArray) profile = segments_profile(result);
    Diagram diagram = segments_diagram(task, result, profile);
    if (!draw_profile(task, "mep_plot.png", "Image", result->whole, error) ||
        !diagram_draw(&diagram, error))
        return false;
    task_list_file(task, "energy_diagram_MEP.png");
    return true;
}

static const char *kind_of(const Segment *segment) {
    return segment->is_bridge ? "bridge" : "seg";
}

json_t *describe_segment_head(const Task *task, const Segment *segment, int index) {
    g_autofree char *changes =
        bond_changes_text(segment->bond_changes, task_system(task)->numbers, 1);
    return json_pack("{s:i, s:o, s:s, s:s}", "index", index, "tag", json_sprintf("seg_%02d", index),
                     "kind", kind_of(segment), "bond_changes",
                     segment_reacts(segment) ? changes : "");
}

static json_t *describe_segment(const Task *task, const Segment *segment, int index,
                                GString *text) {
    const Frames *frames = segment->mep.frames;
    double barrier = frames_kcal(frames, frames_top(frames));
    g_autofree char *changes =
        bond_changes_text(segment->bond_changes, task_system(task)->numbers, 1);
    json_t *entry = describe_segment_head(task, segment, index);
    json_object_update_new(entry,
                           json_pack("{s:b, s:i, s:f, s:f}", "converged", segment->mep.converged,
                                     "n_images", frames_count(frames), "barrier_kcal", barrier,
                                     "delta_kcal", frames_kcal(frames, -1)));
    g_string_append_printf(text, "\nSegment %d (%s): barrier %.2f, change %+.2f kcal/mol\n%s\n",
                           index, kind_of(segment), barrier, frames_kcal(frames, -1),
                           segment_reacts(segment) ? changes : "No bond changes");
    return entry;
}

void report_segments(const Task *task, const SegmentsResult *result, json_t *summary,
                     GString *text) {
    g_autoptr(GArray) profile = segments_profile(result);
    Diagram diagram = segments_diagram(task, result, profile);
    json_t *list = json_array();
    for (guint i = 0; i < result->segments->len; i++)
        json_array_append_new(
            list,
            describe_segment(task, &g_array_index(result->segments, Segment, i), (int)i + 1, text));
    json_object_update_new(summary, json_pack("{s:o, s:i, s:i, s:[o]}", "segments", list,
                                              "n_segments", (int)result->segments->len, "n_images",
                                              frames_count(result->whole), "energy_diagrams",
                                              diagram_describe(&diagram)));
    diagram_print(&diagram, "Along the path", text);
}
