/* The table, the figure and the page of `mlmm screen`. */
#include "report/screen.h"

#include "report/csv.h"
#include "report/document.h"
#include "report/plot/plot.h"

enum { MOST_BARS = 60 };

static double number_or_nan(const json_t *object, const char *key) {
    return json_is_number(json_object_get(object, key)) ? json_get_number(object, key) : NAN;
}

static bool write_table(const Task *task, const json_t *variants, Error *error) {
    static const char *const texts[] = {"name", "status", "effect", NULL};
    static const char *const numbers[] = {"delta_barrier_kcal", "error_kcal", "delta_reaction_kcal",
                                          "reaction_error_kcal", NULL};
    g_autoptr(GString) csv = g_string_new("name,status,effect,delta_barrier_kcal,error_kcal,delta_"
                                          "reaction_kcal,reaction_error_kcal,n_pairs\n");
    for (size_t i = 0; i < json_array_size(variants); i++) {
        const json_t *variant = json_array_get(variants, i);
        for (const char *const *key = texts; *key; key++)
            csv_text(csv, json_get_string(variant, *key) ? json_get_string(variant, *key) : "");
        for (const char *const *key = numbers; *key; key++)
            csv_number(csv, number_or_nan(variant, *key));
        g_string_append_printf(csv, "%.0f\n", json_get_number(variant, "n_pairs"));
    }
    return task_write_text(task, "screen.csv", csv, error);
}

/* Of a large screen it shows both ends. Sets the summary's `image`, if there is a bar to draw. */
static bool draw(const Task *task, const json_t *variants, json_t *summary, Error *error) {
    double values[MOST_BARS];
    double errors[MOST_BARS];
    bool faint[MOST_BARS];
    const char *labels[MOST_BARS];
    size_t n = 0;
    while (n < json_array_size(variants) && json_get_string(json_array_get(variants, n), "effect"))
        n++;
    Bars bars = {(int)MIN(n, MOST_BARS),
                 values,
                 errors,
                 faint,
                 labels,
                 "Change of the barrier, ΔΔE‡ (kcal/mol)"};
    for (size_t i = 0; i < (size_t)bars.n_bars; i++) {
        const json_t *variant =
            json_array_get(variants, i < MOST_BARS / 2 ? i : i + n - (size_t)bars.n_bars);
        values[i] = json_get_number(variant, "delta_barrier_kcal");
        errors[i] = json_get_number(variant, "error_kcal");
        labels[i] = json_get_string(variant, "name");
        faint[i] = !words_contain("higher lower", json_get_string(variant, "effect")) ||
                   !g_str_equal(json_get_string(variant, "status"), "success");
    }
    if (!n)
        return true;
    g_autofree char *path = task_path(task, "screen.png");
    task_list_file(task, "screen.png");
    json_object_set_new(summary, "image", json_text(path));
    return plot_bars(&bars, path, error);
}

/* A row of barriers, one for each conformer. What failed goes to `problems`. */
static void add_barriers(GString *page, const char *name, const json_t *variant,
                         GPtrArray *problems) {
    const json_t *runs = json_object_get(variant, "conformers");
    g_autoptr(GString) barriers = g_string_new("");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        const char *problem = json_get_string(run, "problem");
        g_string_append(barriers, i ? ", " : "");
        if (problem)
            g_ptr_array_add(problems, g_strdup_printf("%s, conformer %.0f: %s", name,
                                                      json_get_number(run, "number"), problem));
        if (problem)
            g_string_append(barriers, "failed");
        else
            g_string_append_printf(barriers, "%.1f", json_get_number(run, "barrier_kcal"));
    }
    const char *verdict = json_get_string(variant, "verdict");
    document_row(page, false, (const char *[]){name, verdict ? verdict : "", barriers->str, NULL});
}

static void add_ranking(GString *page, const json_t *summary) {
    const json_t *variants = json_object_get(summary, "variants");
    g_autoptr(GPtrArray) problems = strings_new();
    document_add(page, "h2", "Variants, from the lowest barrier");
    document_row(
        page, true,
        (const char *[]){"Variant", "Verdict", "Barrier in each conformer (kcal/mol)", NULL});
    add_barriers(page, "Wild type", json_object_get(summary, "wild_type"), problems);
    for (size_t i = 0; i < json_array_size(variants); i++)
        add_barriers(page, json_get_string(json_array_get(variants, i), "name"),
                     json_array_get(variants, i), problems);
    document_end_table(page);
    if (problems->len)
        document_add(page, "h2", "Runs that failed");
    for (guint i = 0; i < problems->len; i++)
        document_add(page, "p class=warning", problems->pdata[i]);
}

bool screen_write_files(const Task *task, json_t *summary, Error *error) {
    const json_t *variants = json_object_get(summary, "variants");
    g_autoptr(GString) page = document_new("Mutants", error);
    if (!page || !write_table(task, variants, error) || !draw(task, variants, summary, error))
        return false;
    const char *image = json_get_string(summary, "image");
    document_verdict(page, summary);
    if (image && !document_image(page, image,
                                 "Each variant's barrier less the wild type's, with its standard "
                                 "error. A pale bar is within twice its error, or is not verified.",
                                 error))
        return false;
    add_ranking(page, summary);
    document_checks(page, summary, task->log->warnings);
    document_methods(page, summary);
    return task_write_text(task, "report.html", page, error);
}
