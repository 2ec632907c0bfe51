#include "cli/figure_files.h"

#include "base/file.h"
#include "base/text.h"
#include "report/plot/plot.h"

/* Under its format, or under its path if it is the second of that format. */
static void list_figure(json_t *files, const char *path) {
    g_autofree char *format = g_ascii_strdown(path_suffix(path) + 1, -1);
    json_set_by_text(files, json_object_get(files, format) ? path : format, json_path(path));
}

static bool name_image(Job *job, const char *png, FigureWriter write, const void *figure,
                       Error *error) {
    const char *for_server = g_getenv("MLMM_SUMMARY_FILE");
    if (png)
        json_object_set_new(job->summary, "image", json_path(png));
    if (png || !for_server)
        return true;
    g_autofree char *directory = g_path_get_dirname(for_server);
    g_autofree char *path = g_build_filename(directory, "preview.png", NULL);
    json_object_set_new(job->summary, "image", json_text(path));
    return write(figure, path, error);
}

bool figure_check_all(const char *const *paths, const char *suffixes, Error *error) {
    for (size_t i = 0; paths[i]; i++)
        if (!plot_check_suffix(paths[i], suffixes, error))
            return false;
    return true;
}

bool figure_write_all(Job *job, const char *const *paths, FigureWriter write, const void *figure,
                      Error *error) {
    json_t *files = json_object();
    const char *png = NULL;
    json_object_update_new(job->summary, json_pack("{s:s, s:o}", "status", "ok", "files", files));
    for (size_t i = 0; paths[i]; i++) {
        const char *path = paths[i];
        g_autofree char *directory = g_path_get_dirname(path);
        if (!directory_create(directory, error) || !write(figure, path, error))
            return false;
        list_figure(files, path);
        if (!png && words_contain(".png", path_suffix(path)))
            png = path;
        log_line(&job->log, LOG_MILESTONE, "Output: %s", path);
    }
    return name_image(job, png, write, figure, error);
}
