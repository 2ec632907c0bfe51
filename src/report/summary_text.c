/* summary.log: what a person wants first from the summary of path-search or all. */
#include "cli/summary.h"

#include "base/file.h"

static void add_strings(GString *text, const char *heading, const json_t *list) {
    if (json_array_size(list))
        g_string_append_printf(text, "\n%s\n", heading);
    for (size_t i = 0; i < json_array_size(list); i++)
        g_string_append_printf(text, "  - %s\n", json_string_value(json_array_get(list, i)));
}

static void add_segment(GString *text, const json_t *segment) {
    const char *changes = json_get_string(segment, "bond_changes");
    if (!json_is_number(json_object_get(segment, "barrier_kcal")))
        return;
    g_string_append_printf(text, "\nSegment %.0f (%s): barrier %.2f, change %+.2f kcal/mol\n%s\n",
                           json_get_number(segment, "index"), json_get_string(segment, "kind"),
                           json_get_number(segment, "barrier_kcal"),
                           json_get_number(segment, "delta_kcal"),
                           changes[0] ? changes : "No bond changes");
}

static void add_diagram(GString *text, const json_t *diagram) {
    const json_t *labels = json_object_get(diagram, "labels");
    const json_t *values = json_object_get(diagram, "energies_kcal");
    g_string_append_printf(text, "\n%s: %s\n", json_get_string(diagram, "name"),
                           json_get_string(diagram, "ylabel"));
    for (size_t i = 0; i < json_array_size(labels); i++)
        g_string_append_printf(text, "  %-5s%9.2f\n", json_string_value(json_array_get(labels, i)),
                               json_number_value(json_array_get(values, i)));
}

bool summary_write_text(const json_t *summary, const char *path, Error *error) {
    static const char *const heads[][2] = {{"Command", "command"},     {"Status", "status"},
                                           {"Error", "error"},         {"Level", "level"},
                                           {"Embedding", "embedding"}, {"Verdict", "verdict"}};
    const json_t *segments = json_object_get(summary, "segments");
    const json_t *diagrams = json_object_get(summary, "energy_diagrams");
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(heads); i++)
        if (json_get_string(summary, heads[i][1]))
            g_string_append_printf(text, "%s: %s\n", heads[i][0],
                                   json_get_string(summary, heads[i][1]));
    for (size_t i = 0; i < json_array_size(segments); i++)
        add_segment(text, json_array_get(segments, i));
    for (size_t i = 0; i < json_array_size(diagrams); i++)
        add_diagram(text, json_array_get(diagrams, i));
    add_strings(text, "Checks that failed", json_object_get(summary, "scientific_status_reasons"));
    add_strings(text, "Warnings", json_object_get(summary, "warnings"));
    return file_write(path, text->str, text->len, error);
}
