#include "report/diagram.h"

#include "report/plot/plot.h"

bool draw_profile(const Task *task, const char *name, const char *x_label, const Frames *frames,
                  Error *error) {
    int count = frames_count(frames);
    g_autofree double *energies = g_new(double, count);
    g_autofree char *path = task_path(task, name);
    for (int i = 0; i < count; i++)
        energies[i] = frames_kcal(frames, i);
    if (!plot_profile(&(Profile){x_label, "ΔE (kcal/mol)", count, energies, .marks_peak = true},
                      path, error))
        return false;
    task_list_file(task, name);
    return true;
}

static char *state_label(guint index, guint count) {
    if (index == 0 || index == count - 1)
        return g_strdup(index ? "P" : "R");
    if (count == 3)
        return g_strdup("TS");
    return g_strdup_printf("%s%u", index % 2 ? "TS" : "IM", (index + 1) / 2);
}

static char **labels_of(const Diagram *diagram) {
    char **labels = g_new0(char *, diagram->n_states + 1);
    for (guint i = 0; i < diagram->n_states; i++)
        labels[i] = state_label(i, diagram->n_states);
    return labels;
}

/* As a reader sees them. */
static char **captions_of(const Diagram *diagram) {
    char **labels = labels_of(diagram);
    for (guint i = 1; diagram->unconverged && i + 1 < diagram->n_states; i += 2) {
        g_free(labels[i]);
        labels[i] = g_strdup("top, not converged");
    }
    return labels;
}

static double kcal_of(const Diagram *diagram, guint state) {
    return (diagram->energies[state] - diagram->energies[0]) * KCAL_PER_HARTREE;
}

char *diagram_path(const Diagram *diagram) {
    return g_strdup_printf("%s/energy_diagram_%s.png", diagram->directory, diagram->name);
}

bool diagram_draw(const Diagram *diagram, Error *error) {
    g_auto(GStrv) labels = captions_of(diagram);
    g_autofree double *kcal = g_new(double, diagram->n_states);
    g_autofree char *path = diagram_path(diagram);
    for (guint i = 0; i < diagram->n_states; i++)
        kcal[i] = kcal_of(diagram, i);
    return plot_levels(
        &(Levels){(int)diagram->n_states, kcal, (const char *const *)labels, diagram->y_label},
        path, error);
}

json_t *diagram_describe_states(const Diagram *diagram) {
    g_auto(GStrv) labels = labels_of(diagram);
    json_t *absolute = json_array();
    json_t *relative = json_array();
    for (guint i = 0; i < diagram->n_states; i++) {
        json_array_append_new(absolute, json_real(diagram->energies[i]));
        json_array_append_new(relative, json_real(kcal_of(diagram, i)));
    }
    return json_pack("{s:o, s:o, s:o}", "labels", json_text_list(labels), "energies_kcal", relative,
                     "energies_au", absolute);
}

json_t *diagram_describe(const Diagram *diagram) {
    g_autofree char *path = diagram_path(diagram);
    json_t *entry =
        json_pack("{s:s+, s:s, s:o, s:b}", "name", "energy_diagram_", diagram->name, "ylabel",
                  diagram->y_label, "image", json_text(path), "converged", !diagram->unconverged);
    json_object_update_new(entry, diagram_describe_states(diagram));
    return entry;
}

void diagram_print(const Diagram *diagram, const char *title, GString *text) {
    g_auto(GStrv) labels = labels_of(diagram);
    g_string_append_printf(text, "\n%s: %s\n", title, diagram->y_label);
    for (guint i = 0; i < diagram->n_states; i++)
        g_string_append_printf(
            text, "  %-5s%9.2f%s\n", diagram->unconverged && i % 2 ? "top" : labels[i],
            kcal_of(diagram, i), diagram->unconverged && i % 2 ? "  (not converged)" : "");
}
