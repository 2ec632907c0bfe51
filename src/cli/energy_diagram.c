/* mlmm energy-diagram */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/figure_files.h"
#include "cli/summary.h"
#include "options/literal.h"
#include "report/plot/plot.h"

#include <string.h>

#define NUMBERS_HINT                                                                               \
    "give two or more numbers, with a point as the decimal mark: -i \"[0, 12.5, -4.3]\""

static bool read_values(const json_t *words, GArray *values, Error *error) {
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < json_array_size(words); i++)
        g_string_append_printf(text, "%s%s", i ? " " : "",
                               json_string_value(json_array_get(words, i)));
    if (!strchr(text->str, '.') && g_regex_match_simple("\\d,\\d", text->str, G_REGEX_RAW, 0) &&
        g_regex_match_simple("\\d,?\\s+\\S*\\d", text->str, G_REGEX_RAW, 0))
        return fail(error, ERROR_USAGE, NUMBERS_HINT,
                    "--input: the commas of '%.80s' may be decimal marks", text->str);
    g_string_replace(text, "−", "-", 0);
    Span rest = span_of(g_strdelimit(text->str, "[](),", ' '));
    for (Span word = span_next_word(&rest); word.length; word = span_next_word(&rest)) {
        double value = 0;
        if (!span_to_double(word, &value))
            return fail(error, ERROR_USAGE, NUMBERS_HINT, "--input: '%.*s' is not a number",
                        SPAN_ARG(word));
        g_array_append_val(values, value);
    }
    return values->len >= 2 ||
           fail(error, ERROR_USAGE, NUMBERS_HINT, "--input: a diagram needs two levels");
}

static bool read_labels(const json_t *words, guint n_levels, GPtrArray *labels, Error *error) {
    json_auto_t *literal = json_array_size(words) == 1
                               ? literal_list(json_string_value(json_array_get(words, 0)))
                               : NULL;
    const json_t *list = literal ? literal : words;
    if (list && json_array_size(list) != n_levels)
        return fail(error, ERROR_USAGE, "give one label for each energy",
                    "--label-x: %zu labels for %u energies", json_array_size(list), n_levels);
    for (guint i = 0; i < n_levels; i++) {
        const char *label = json_string_value(json_array_get(list, i));
        if (list && !label)
            return fail(error, ERROR_USAGE, "put each label in quotes",
                        "--label-x: label %u is not text", i + 1);
        g_ptr_array_add(labels, list ? g_strdup(label) : g_strdup_printf("S%u", i + 1));
    }
    return true;
}

static bool write_levels(const void *levels, const char *path, Error *error) {
    return plot_levels(levels, path, error);
}

bool run_energy_diagram(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    if (!read_values(settings_list(settings, "input"), values, error) ||
        !read_labels(settings_list(settings, "label_x"), values->len, labels, error))
        return false;
    Levels levels = {(int)values->len, (const double *)values->data,
                     (const char *const *)labels->pdata, settings_text(settings, "label_y")};
    const char *path = settings_given(settings, "output") ? settings_text(settings, "output")
                                                          : "energy_diagram.png";
    const char *const paths[] = {path, NULL};
    if (!figure_check_all(paths, PLOT_IMAGE_SUFFIXES, error) ||
        !summary_check_beside(job, path, error) ||
        (!job->dry_run && !figure_write_all(job, paths, write_levels, &levels, error)))
        return false;
    json_object_set_new(job->summary, "n_points", json_integer(levels.n_levels));
    return summary_write_beside(job, path, error);
}
