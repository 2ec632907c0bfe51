/* The pages that show canvases and reports inside the chat. Each is small, and asks for what it
 * needs once a result has something to show. */
#include "base/file.h"
#include "server/tools/tools.h"

/* What a result's picture is called, with the suffix of its description; or ROOT's own JSROOT. */
#define CANVAS_FILE "^[0-9a-f-]{36}/([0-9]+-[0-9a-f]+\\.json|jsroot\\.js)\\z"

static bool append_part(GString *page, const char *name, Error *error) {
    g_autofree char *relative = g_strconcat("share/retort/", name, NULL);
    g_autofree char *path = path_installed(relative);
    g_autoptr(GString) text = file_read(path, error);
    if (text)
        g_string_append_printf(
            page, g_str_has_suffix(name, ".js") ? "<script>\n%s</script>\n" : "%s", text->str);
    return text != NULL;
}

/* `scripts` ends with NULL. */
static GString *assemble(const char *const *scripts, Error *error) {
    g_autoptr(GString) page = g_string_new("");
    bool ok =
        append_part(page, "apps/frame.html", error) && append_part(page, "apps/host.js", error);
    for (; ok && *scripts; scripts++)
        ok = append_part(page, *scripts, error);
    return ok ? g_steal_pointer(&page) : NULL;
}

static GString *read_canvas(const char *name, Error *error) {
    if (!name[0])
        return assemble((const char *[]){"canvas/draw.js", "apps/canvas.js", NULL}, error);
    g_autofree char *directory = g_regex_match_simple(CANVAS_FILE, name, G_REGEX_RAW, 0)
                                     ? path_state_directory("canvases", error)
                                     : NULL;
    g_autofree char *path = directory ? g_build_filename(directory, name, NULL) : NULL;
    return path ? file_read(path, error) : NULL;
}

/* It reads a run's report.html as any client can. */
static GString *read_report(const char *name, Error *error) {
    return name[0] ? NULL : assemble((const char *[]){"apps/report.js", NULL}, error);
}

const McpApp tool_apps[] = {
    {"ui://retort/canvas", "root_python root_cpp root_histogram root_canvas root_session",
     read_canvas},
    {"ui://retort/report",
     "run_full_pipeline compute_free_energy_profile analyse_residues screen_mutants get_run",
     read_report},
    {0},
};
