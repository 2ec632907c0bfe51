#include "report/diagram.h"

#include "report/plot/plot.h"

static char *state_label(guint index, guint count) {
    if (index == 0 || index == count - 1)
        return g_strdup(index ? "P" : "R");
    if (count == 3)
        return g_strdup("TS");
    return g_strdup_printf("%s%u", index % 2 ? "TS" : "IM", (index + 1) / 2);
}

json_t *diagram_write(const Task *task, const char *name, const char *y_label,
                      const GArray *energies, Error *error) {
    const double *hartree = (const double *)energies->data;
    g_auto(GStrv) labels = g_new0(char *, energies->len + 1);
    g_autofree double *kcal = g_new(double, energies->len);
    g_autofree char *stem = g_strconcat("energy_diagram_", name, NULL);
    g_autofree char *path = g_strdup_printf("%s/%s.png", task->place.directory, stem);
    json_auto_t *absolute = json_array();
    json_auto_t *relative = json_array();
    for (guint i = 0; i < energies->len; i++) {
        labels[i] = state_label(i, energies->len);
        kcal[i] = (hartree[i] - hartree[0]) * KCAL_PER_HARTREE;
        json_array_append_new(absolute, json_real(hartree[i]));
        json_array_append_new(relative, json_real(kcal[i]));
    }
    if (!plot_levels(&(Levels){(int)energies->len, kcal, (const char *const *)labels, y_label},
                     path, error))
        return NULL;
    return json_pack("{s:s, s:o, s:O, s:O, s:s, s:o}", "name", stem, "labels",
                     json_text_list(labels), "energies_kcal", relative, "energies_au", absolute,
                     "ylabel", y_label, "image", json_text(path));
}

void diagram_add_step(GArray *energies, const double step[3]) {
    guint skipped = energies->len > 0;
    g_array_append_vals(energies, step + skipped, 3 - skipped);
}
