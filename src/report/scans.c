#include "report/scans.h"

#include "report/bonds.h"
#include "report/model.h"
#include "report/plot/plot.h"
#include "report/variables.h"
#include "workflow/bond_changes.h"

/* A value that the user gave, back in Å or degrees without the rounding error of the conversions.
 */
static json_t *given_value(const ScanTuple *tuple, double value) {
    return json_rounded(value * variable_scale(&tuple->variable), 10);
}

void report_scan_options(const ScanOptions *options, json_t *summary) {
    json_object_update_new(summary,
                           json_pack("{s:o, s:s}", "max_step_size_angstrom",
                                     json_rounded(options->max_step * ANGSTROM_PER_BOHR, 10),
                                     "thresh", options->search.preset->name));
}

/* An angle or a torsion has null. */
static json_t *distances_in(ScanGroup group, const double *x) {
    json_t *list = json_array();
    for (const ScanTuple *t = group.tuples; t < group.tuples + group.n; t++)
        json_array_append_new(
            list, t->variable.kind != VARIABLE_DISTANCES
                      ? json_null()
                      : json_real(scan_tuple_value(t, x) * variable_scale(&t->variable)));
    return list;
}

static json_t *describe_variables(const ScanStage *stage, const double *end) {
    json_t *list = json_array();
    for (int i = 0; i < stage->group.n; i++) {
        const ScanTuple *t = &stage->group.tuples[i];
        double scale = variable_scale(&t->variable);
        json_t *entry = report_variable_kind(&t->variable);
        json_object_update_new(entry, json_pack("{s:o, s:f, s:o, s:f}", "atoms_1based",
                                                report_variable_atoms(&t->variable), "initial",
                                                scan_tuple_value(t, stage->origin->x) * scale,
                                                "target", given_value(t, stage->targets[i]),
                                                "final", scan_tuple_value(t, end) * scale));
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *describe_bonds(const GArray *changes, const int *numbers) {
    g_autofree char *text = bond_changes_text(changes, numbers, 1);
    json_t *entry = json_pack("{s:b, s:s}", "changed", changes->len > 0, "summary", text);
    json_object_update_new(entry, report_bond_changes(changes, numbers, 1));
    return entry;
}

static json_t *describe_stage(const ScanStage *stage, int number, const int *numbers) {
    json_t *pairs = json_array();
    json_t *targets = json_array();
    json_t *energies = json_array();
    json_t *unconverged = json_array();
    for (int i = 0; i < stage->group.n; i++) {
        const ScanTuple *t = &stage->group.tuples[i];
        json_array_append_new(pairs, report_variable_atoms(&t->variable));
        json_array_append_new(targets, t->variable.kind == VARIABLE_DISTANCES
                                           ? given_value(t, stage->targets[i])
                                           : json_null());
    }
    bool converged = true;
    for (guint i = 0; i < stage->points->len; i++) {
        const ScanPoint *point = stage->points->pdata[i];
        if (i < (guint)stage->n_steps)
            json_array_append_new(energies, json_real(point->energy));
        if (!point->converged)
            json_array_append_new(unconverged, json_integer(i + 1));
        converged &= point->converged;
    }
    const ScanPoint *end = stage->points->pdata[stage->points->len - 1];
    return json_pack("{s:i, s:i, s:b, s:o, s:o, s:o, s:o, s:o, s:o, s:f, s:o, s:f, s:o}", "index",
                     number, "n_steps", stage->n_steps, "converged", converged, "unconverged_steps",
                     unconverged, "pairs_1based", pairs, "variables",
                     describe_variables(stage, end->x), "initial_distances_angstrom",
                     distances_in(stage->group, stage->origin->x), "target_distances_angstrom",
                     targets, "final_distances_angstrom", distances_in(stage->group, end->x),
                     "initial_energy_hartree", stage->origin->energy, "energies_hartree", energies,
                     "final_energy_hartree", end->energy, "bond_changes",
                     describe_bonds(stage->bond_changes, numbers));
}

void report_scan_stages(const Task *task, const ScanResult *result, json_t *summary) {
    json_t *stages = json_array();
    for (guint i = 0; i < result->stages->len; i++)
        json_array_append_new(stages, describe_stage(&g_array_index(result->stages, ScanStage, i),
                                                     (int)i + 1, task_system(task)->numbers));
    json_object_set_new(summary, "stages", stages);
}

bool report_scan(const Task *task, const ScanOptions *options, const ScanResult *result,
                 json_t *summary, Error *error) {
    ScanPoint *const *frames = (ScanPoint *const *)result->frames->pdata;
    int count = (int)result->frames->len;
    g_autofree double *kcal = g_new0(double, count);
    g_autofree char *path = task_path(task, "scan_profile.png");
    for (int i = 0; i < count; i++)
        kcal[i] = (frames[i]->energy - result->start->energy) * KCAL_PER_HARTREE;
    report_scan_options(options, summary);
    report_scan_stages(task, result, summary);
    json_object_update_new(summary,
                           json_pack("{s:s, s:i, s:i, s:i, s:f, s:f}", "status", "completed",
                                     "n_stages", (int)result->stages->len, "n_unconverged",
                                     result->n_unconverged, "highest_frame", result->highest,
                                     "highest_energy_hartree", frames[result->highest]->energy,
                                     "highest_above_start_kcal", kcal[result->highest]));
    task_list_file(task, "scan_profile.png");
    return plot_profile(&(Profile){"Frame", "ΔE (kcal/mol)", count, kcal, .marks_peak = true}, path,
                        error);
}

void report_grid_axes(const ScanOptions *options, const ScanTable *table, json_t *summary) {
    for (int a = 0; a < table->n_axes; a++) {
        const ScanTuple *t = &g_array_index(options->tuples, ScanTuple, a);
        g_autofree char *key = g_strdup_printf("pair%d", a + 1);
        json_t *axis =
            json_pack("{s:i, s:i, s:o, s:o, s:o, s:i}", "i", t->variable.atoms[0] + 1, "j",
                      t->variable.atoms[1] + 1, "atoms_1based", report_variable_atoms(&t->variable),
                      "low", given_value(t, t->values[0]), "high", given_value(t, t->values[1]),
                      "n_points", table->axes[a].n_values);
        json_object_update_new(axis, report_variable_kind(&t->variable));
        json_object_set_new(summary, key, axis);
    }
}

static int rank_of(const ScanAxis *axis, int index) {
    int rank = 0;
    for (int i = 0; i < axis->n_values; i++)
        rank += axis->values[i] < axis->values[index];
    return rank;
}

/* A copy whose axes rise and are labelled with their unit, with energies in kcal/mol. */
static ScanTable as_plotted(const ScanTable *table, ScanTableStyle style) {
    ScanTable plotted = {.n_axes = table->n_axes};
    double zero = scan_table_zero(table, style);
    for (int a = 0; a < table->n_axes; a++) {
        const ScanAxis *axis = &table->axes[a];
        plotted.axes[a] = (ScanAxis){
            axis->n_values, g_new(double, axis->n_values),
            g_strconcat(axis->label, axis->in_degrees ? " (°)" : " (Å)", NULL), axis->in_degrees};
    }
    scan_table_allocate(&plotted);
    for (int point = 0; point < table->n_points; point++) {
        int index[3];
        scan_table_index(table, point, index);
        for (int a = 0; a < table->n_axes; a++) {
            double value = table->axes[a].values[index[a]];
            index[a] = rank_of(&table->axes[a], index[a]);
            plotted.axes[a].values[index[a]] = value;
        }
        int place = scan_table_point(&plotted, index);
        plotted.energies[place] = (table->energies[point] - zero) * KCAL_PER_HARTREE;
        plotted.converged[place] = table->converged[point];
    }
    return plotted;
}

static bool draw_table(const ScanTable *table, ScanTableStyle style, const char *directory,
                       json_t *files, Error *error) {
    static const char *const names[][3] = {[2] = {"scan2d_map.png", "scan2d_landscape.html"},
                                           [3] = {"scan3d_density.html"}};
    g_auto(ScanTable) plotted = as_plotted(table, style);
    g_autofree bool *doubtful = g_new(bool, plotted.n_points);
    Landscape landscape = {
        plotted.n_axes, .values = plotted.energies, doubtful, "ΔE (kcal/mol)", INFINITY, -INFINITY};
    for (int a = 0; a < plotted.n_axes; a++)
        landscape.axes[a] =
            (GridAxis){plotted.axes[a].n_values, plotted.axes[a].values, plotted.axes[a].label};
    for (int i = 0; i < plotted.n_points; i++) {
        doubtful[i] = !plotted.converged[i] && !isnan(plotted.energies[i]);
        landscape.low = fmin(landscape.low, plotted.energies[i]);
        landscape.high = fmax(landscape.high, plotted.energies[i]);
    }
    /* An end that was not given yields to one that was, and a flat table still gets a range. */
    if (!isnan(style.high))
        landscape.high = style.high;
    if (!isnan(style.low))
        landscape.low = style.low;
    if (landscape.high <= landscape.low && isnan(style.high))
        landscape.high = landscape.low + 1;
    else if (landscape.high <= landscape.low)
        landscape.low = landscape.high - 1;
    for (const char *const *name = names[plotted.n_axes]; *name; name++) {
        g_autofree char *path = g_build_filename(directory, *name, NULL);
        if (!plot_landscape(&landscape, path, error))
            return false;
        g_autofree char *key = g_strdelimit(g_strdup(*name), ".", '_');
        json_object_set_new(files, key, json_string(*name));
    }
    return true;
}

bool report_grid(const ScanTable *table, ScanTableStyle style, const char *directory,
                 json_t *summary, Error *error) {
    int lowest = scan_table_lowest(table);
    int index[3];
    int n_unconverged = scan_table_count_unconverged(table);
    json_t *distances = json_array();
    json_t *values = json_array();
    scan_table_index(table, lowest, index);
    for (int a = 0; a < table->n_axes; a++) {
        double value = table->axes[a].values[index[a]];
        json_array_append_new(values, json_real(value));
        json_array_append_new(distances,
                              table->axes[a].in_degrees ? json_null() : json_real(value));
    }
    json_object_set_new(summary, "min_values", values);
    json_object_update_new(summary,
                           json_pack("{s:s, s:i, s:i, s:f, s:o}", "status", "completed",
                                     "n_grid_points", scan_table_count(table), "n_unconverged",
                                     n_unconverged, "min_energy_hartree", table->energies[lowest],
                                     "min_distances_angstrom", distances));
    return draw_table(table, style, directory, report_files(summary), error);
}
