/* The tables, the figure and the page of a free-energy profile. */
#include "report/pmf.h"

#include "chem/element.h"
#include "math/vector.h"
#include "report/document.h"
#include "report/plot/page.h"
#include "report/plot/plot.h"
#include "report/viewer/viewer.h"
#include "workflow/bond_changes.h"

enum { HISTOGRAM_BINS = 21 };
#define HISTOGRAM_REACH 3.5 /* standard deviations */

static bool write_tables(const PmfResult *result, Error *error) {
    const FreeEnergyProfile *profile = &result->analysis.profile;
    const Survey *survey = &result->analysis.survey;
    g_autoptr(GString) points = g_string_new("coordinate,free_energy_kcal,error_kcal\n");
    g_autoptr(GString) windows =
        g_string_new("window,centre,k_kcal,time_ps,n_samples,mean,standard_deviation,replica\n");
    g_autoptr(GString) samples = g_string_new("window,coordinate\n");
    for (int i = 0; i < profile->n_points; i++)
        if (isfinite(profile->energies[i]))
            g_string_append_printf(
                points, "%.4f,%.4f,%.4f\n", pmf_shown(result, profile->values[i]),
                profile->energies[i] * KCAL_PER_HARTREE, result->errors[i] * KCAL_PER_HARTREE);
    for (int i = 0; i < survey->n; i++) {
        const UmbrellaSamples *own = &survey->samples[i];
        g_string_append_printf(windows, "%d,%.6f,%.8g,%.1f,%d,%.5f,%.5f,%d\n", i + 1,
                               pmf_shown(result, own->centre), pmf_shown_constant(result, own->k),
                               window_length(&result->umbrella, survey->windows[i]) * SEGMENT_TIME /
                                   TIME_PER_PICOSECOND,
                               own->n_values, pmf_shown(result, survey->moments[i].mean),
                               fabs(pmf_shown(result, sqrt(survey->moments[i].variance))),
                               survey->windows[i]->replica + 1);
        for (int t = 0; t < own->n_values; t++)
            g_string_append_printf(samples, "%d,%.5f\n", i + 1, pmf_shown(result, own->values[t]));
    }
    const Task *task = result->umbrella.task;
    return task_write_text(task, "profile.csv", points, error) &&
           task_write_text(task, "windows.csv", windows, error) &&
           task_write_text(task, "samples.csv", samples, error);
}

/* The figures show the windows of one replica. */
static const Survey *shown_windows(const PmfResult *result) {
    return &result->analysis.replicas->survey;
}

/* `storage` has room for its places and its heights. */
static Histogram histogram_of(const PmfResult *result, int index, double *storage) {
    const UmbrellaSamples *samples = &shown_windows(result)->samples[index];
    Moments moments = shown_windows(result)->moments[index];
    double width = 2 * HISTOGRAM_REACH * sqrt(moments.variance) / (double)HISTOGRAM_BINS;
    double low = moments.mean - width * (double)HISTOGRAM_BINS / 2;
    double *heights = storage + HISTOGRAM_BINS;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        storage[bin] = pmf_shown(result, low + (bin + 0.5) * width);
    for (int t = 0; t < samples->n_values; t++) {
        double place = (samples->values[t] - low) / width;
        if (place >= 0 && place < (double)HISTOGRAM_BINS)
            heights[(int)place] += 1 / (width * samples->n_values);
    }
    return (Histogram){HISTOGRAM_BINS, storage, heights};
}

static char *axis_label(const PmfResult *result) {
    const CollectiveVariable *variable = &result->umbrella.coordinate.variable;
    g_autofree char *label = variable_label(task_system(result->umbrella.task), variable);
    return g_strdup_printf("%s (%s)", label, variable_unit(variable));
}

static bool draw(const PmfResult *result, Error *error) {
    const Task *task = result->umbrella.task;
    const ReactionCoordinate *coordinate = &result->umbrella.coordinate;
    const PmfAnalysis *analysis = &result->analysis;
    size_t n = (size_t)analysis->profile.n_points;
    g_autofree double *x =
        vector_new(3 * n + 2 * (size_t)HISTOGRAM_BINS * (size_t)shown_windows(result)->n);
    g_autofree Histogram *histograms = g_new(Histogram, shown_windows(result)->n);
    g_autofree char *x_label = axis_label(result);
    g_autofree char *mark =
        g_strdup_printf("ΔG‡ = %.1f ± %.1f%s", analysis->barrier.value * KCAL_PER_HARTREE,
                        sqrt(analysis->barrier.variance) * KCAL_PER_HARTREE,
                        pmf_first_failure(result) ? ", not verified" : "");
    Curve curve = {x_label, "Free energy (kcal/mol)", 0,         x, x + n, x + 2 * n, -1,
                   mark,    shown_windows(result)->n, histograms};
    for (size_t k = 0; k < n; k++) {
        size_t i = coordinate->direction > 0 ? k : n - 1 - k;
        size_t place = (size_t)curve.n_points;
        if (!isfinite(analysis->profile.energies[i]))
            continue;
        curve.marked = (int)i == analysis->profile.top ? curve.n_points : curve.marked;
        x[place] = pmf_shown(result, analysis->profile.values[i]);
        x[n + place] = analysis->profile.energies[i] * KCAL_PER_HARTREE;
        x[2 * n + place] = fmin(result->errors[i] * KCAL_PER_HARTREE, 10);
        curve.n_points++;
    }
    for (int i = 0; i < shown_windows(result)->n; i++)
        histograms[i] = histogram_of(result, i, x + 3 * n + 2 * (size_t)HISTOGRAM_BINS * (size_t)i);
    g_autofree char *path = task_path(task, "profile.png");
    task_list_file(task, "profile.png");
    return plot_curve(&curve, path, error);
}

bool pmf_write_files(const PmfResult *result, Error *error) {
    return write_tables(result, error) && draw(result, error);
}

static void add_estimate(GString *page, const char *name, const json_t *summary, const char *key,
                         const char *error_key) {
    g_autofree char *text = g_strdup_printf("%.2f ± %.2f kcal/mol", json_get_number(summary, key),
                                            json_get_number(summary, error_key));
    document_row(page, false, (const char *[]){name, text, NULL});
}

static void add_replicas(GString *page, const json_t *replicas) {
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < json_array_size(replicas); i++)
        g_string_append_printf(text, "%s%.1f", i ? ", " : "",
                               json_get_number(json_array_get(replicas, i), "barrier_kcal"));
    g_string_append(text, " kcal/mol");
    document_row(page, false, (const char *[]){"ΔG‡ of each replica", text->str, NULL});
}

static void add_estimates(GString *page, const json_t *summary) {
    g_autofree char *rate =
        g_strdup_printf("%.2g s⁻¹ at %g K", json_get_number(summary, "rate_constant_per_s"),
                        json_get_number(summary, "temperature_k"));
    g_autofree char *sampling =
        g_strdup_printf("%.0f ps in %.0f windows", json_get_number(summary, "time_ps"),
                        json_get_number(summary, "n_windows"));
    document_row(page, false,
                 (const char *[]){"Level", json_get_string(summary, "barrier_level"), NULL});
    add_estimate(page, "Barrier, ΔG‡", summary, "barrier_kcal", "barrier_error_kcal");
    add_estimate(page, "Reaction, ΔG", summary, "delta_kcal", "delta_error_kcal");
    document_row(page, false, (const char *[]){"Rate constant", rate, NULL});
    document_row(page, false, (const char *[]){"Sampling", sampling, NULL});
    add_replicas(page, json_object_get(summary, "replicas"));
    document_end_table(page);
}

static json_t *describe_curve(const PmfResult *result) {
    const FreeEnergyProfile *profile = &result->analysis.profile;
    g_autofree char *label = axis_label(result);
    json_t *x = json_array();
    json_t *y = json_array();
    json_t *errors = json_array();
    for (int i = 0; i < profile->n_points; i++) {
        if (!isfinite(profile->energies[i]))
            continue;
        json_array_append_new(x, json_rounded(pmf_shown(result, profile->values[i]), 4));
        json_array_append_new(y, json_rounded(profile->energies[i] * KCAL_PER_HARTREE, 4));
        json_array_append_new(errors, json_rounded(result->errors[i] * KCAL_PER_HARTREE, 4));
    }
    return json_pack("{s:s, s:s, s:o, s:o, s:o, s:[]}", "x_label", label, "y_label",
                     "Free energy (kcal/mol)", "x", x, "y", y, "errors", errors, "places");
}

/* The coordinate's distances; of an angle or a torsion, those between its successive atoms. */
static GArray *bonds_of(const PmfResult *result) {
    const CollectiveVariable *variable = &result->umbrella.coordinate.variable;
    const int *numbers = task_system(result->umbrella.task)->numbers;
    GArray *bonds = g_array_new(FALSE, FALSE, sizeof(BondChange));
    for (int i = 0; i + 1 < variable->n_atoms; i += variable->kind == VARIABLE_DISTANCES ? 2 : 1) {
        BondChange bond = {.a = variable->atoms[i], .b = variable->atoms[i + 1]};
        bond.before = bond.after =
            element_radius(numbers[bond.a]) + element_radius(numbers[bond.b]);
        g_array_append_val(bonds, bond);
    }
    return bonds;
}

/* The last snapshot of each window, at the window's mean. */
static GPtrArray *list_scenes(const PmfResult *result) {
    static const char *const marks[] = {"Reactant", "Top", "Product"};
    const Umbrella *umbrella = &result->umbrella;
    const Survey *survey = shown_windows(result);
    GPtrArray *scenes = scenes_new();
    Scene *scene = scenes_add(scenes, g_strdup("One snapshot of each window of the first replica"),
                              frames_new(task_potential(umbrella->task), umbrella->reactant),
                              bonds_of(result));
    scene->profile = describe_curve(result);
    for (int i = 0; i < survey->n; i++) {
        g_autofree double *x = md_state_geometry(&survey->windows[i]->state, umbrella->dynamics);
        frames_add(scene->frames, x, NAN);
        json_array_append_new(json_object_get(scene->profile, "places"),
                              json_rounded(pmf_shown(result, survey->moments[i].mean), 4));
        for (int state = 0; pmf_has_barrier(result) && state < 3; state++)
            if (survey->windows[i] == pmf_window_of_state(result, state))
                scene_mark(scene, i, marks[state], state == 1);
    }
    return scenes;
}

static json_t *describe_histograms(const PmfResult *result) {
    g_autofree char *label = axis_label(result);
    json_t *series = json_array();
    for (int i = 0; i < shown_windows(result)->n; i++) {
        Histogram histogram = histogram_of(result, i, (double[2 * HISTOGRAM_BINS]){0});
        json_t *x = json_array();
        json_t *y = json_array();
        for (int bin = 0; bin < histogram.n_points; bin++) {
            json_array_append_new(x, json_rounded(histogram.x[bin], 4));
            json_array_append_new(
                y, json_rounded(histogram.heights[bin] / fabs(pmf_shown(result, 1)), 4));
        }
        json_array_append_new(series, json_pack("{s:o, s:o, s:o}", "name",
                                                json_sprintf("Window %d", i + 1), "x", x, "y", y));
    }
    return json_pack("{s:s, s:s, s:o}", "x_label", label, "y_label", "Probability density",
                     "series", series);
}

static void add_figures(GString *page, const PmfResult *result) {
    g_autoptr(GPtrArray) scenes = list_scenes(result);
    viewer_add(page, result->umbrella.task, scenes, NULL);
    document_add(page, "p class=note",
                 "The band is one standard error. The barrier differs a little from the profile's "
                 "height, for it counts from the whole basin.");
    document_add(page, "h2", "Samples of each window of the first replica");
    page_add_figure(page, "lines", describe_histograms(result));
}

bool pmf_write_page(const PmfResult *result, const json_t *summary, Error *error) {
    const Task *task = result->umbrella.task;
    g_autoptr(GString) page = document_new("Free-energy profile", error);
    if (!page)
        return false;
    document_verdict(page, summary);
    if (pmf_has_barrier(result))
        add_estimates(page, summary);
    if (result->analysis.mbar)
        add_figures(page, result);
    document_checks(page, summary, task->log->warnings);
    document_methods(page, summary);
    return (!result->analysis.mbar ||
            page_add_scripts(page, PLOT_SCRIPTS " " VIEWER_SCRIPTS, error)) &&
           task_write_text(task, "report.html", page, error);
}
