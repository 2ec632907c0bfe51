#include "cli/figure_files.h"

#include "base/file.h"
#include "report/plot/plot.h"

/* Under its format, or under its path if it is the second of that format. */
static void list_figure(json_t *files, const char *path) {
    g_autofree char *format = g_ascii_strdown(path_suffix(path) + 1, -1);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *valid = g_utf8_make_valid(path, -1);
    json_object_set_new(files, json_object_get(files, format) ? valid : format,
                        json_text(absolute));
}

static bool name_image(Job *job, FigureWriter write, const void *figure, Error *error) {
    json_t *png = json_object_get(json_object_get(job->summary, "files"), "png");
    const char *for_server = g_getenv("MLMM_SUMMARY_FILE");
    if (png)
        json_object_set(job->summary, "image", png);
    if (png || !for_server)
        return true;
    g_autofree char *directory = g_path_get_dirname(for_server);
    g_autofree char *path = g_build_filename(directory, "preview.png", NULL);
    json_object_set_new(job->summary, "image", json_text(path));
    return write(figure, path, error);
}

bool figure_check_all(const json_t *paths, const char *suffixes, Error *error) {
    for (size_t i = 0; i < json_array_size(paths); i++)
        if (!plot_check_suffix(json_string_value(json_array_get(paths, i)), suffixes, error))
            return false;
    return true;
}

bool figure_write_all(Job *job, const json_t *paths, FigureWriter write, const void *figure,
                      Error *error) {
    json_t *files = json_object();
    json_object_update_new(job->summary, json_pack("{s:s, s:o}", "status", "ok", "files", files));
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        g_autofree char *directory = g_path_get_dirname(path);
        if (!directory_create(directory, error) || !write(figure, path, error))
            return false;
        list_figure(files, path);
        log_line(&job->log, LOG_MILESTONE, "Output: %s", path);
    }
    return name_image(job, write, figure, error);
}
