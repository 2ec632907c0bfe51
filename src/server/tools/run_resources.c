/* A run's files as resources: retort://runs/<run_id>/<name>. */
#include "server/runs/files.h"
#include "server/tools/run_calls.h"

#include <string.h>

#define PREFIX "retort://runs/"
/* Some clients fetch every page as they connect, so only recent runs are listed. */
enum { MOST_RUNS = 50, RUNS_PER_PAGE = 10, FILES_PER_RUN = 100 };

static void add_run(json_t *page, const RunRecord *record) {
    json_auto_t *files = run_files(record, FILES_PER_RUN);
    const char *name = NULL;
    json_t *path = NULL;
    json_object_foreach (files, name, path) {
        g_autofree char *escaped = g_uri_escape_string(name, "/", FALSE);
        g_autofree char *uri = g_strconcat(PREFIX, record->id, "/", escaped, NULL);
        g_autofree char *label =
            g_strdup_printf("%s %.8s %s", record_text(record, "tool"), record->id, name);
        json_array_append_new(page, mcp_file_resource(uri, label, json_string_value(path)));
    }
}

/* The cursor is the id of the run to start with, so new runs shift no page. */
static json_t *list(const char *cursor, char **next, Error *error) {
    g_autoptr(GPtrArray) ids = record_ids(error);
    guint first = 0;
    if (!ids)
        return NULL;
    if (cursor && !g_ptr_array_find_with_equal_func(ids, cursor, g_str_equal, &first)) {
        error_set(error, ERROR_USAGE, NULL, "start again without one");
        return NULL;
    }
    guint end = MIN(first + RUNS_PER_PAGE, ids->len);
    json_t *page = json_array();
    for (guint i = first; i < end; i++) {
        g_autoptr(RunRecord) record = record_load(ids->pdata[i], error);
        if (record)
            add_run(page, record);
    }
    if (end < MIN(ids->len, MOST_RUNS))
        *next = g_strdup(ids->pdata[end]);
    return page;
}

static char *path_of(const char *uri) {
    const char *slash = g_str_has_prefix(uri, PREFIX) ? strchr(uri + strlen(PREFIX), '/') : NULL;
    if (!slash)
        return NULL;
    Error error;
    g_autofree char *id = g_uri_unescape_segment(uri + strlen(PREFIX), slash, NULL);
    g_autofree char *name = g_uri_unescape_string(slash + 1, NULL);
    g_autoptr(RunRecord) record = id && name ? record_load(id, &error) : NULL;
    return record ? run_file_path(record, name) : NULL;
}

const McpFiles run_resources = {PREFIX "{run_id}/{+path}", "run-file",
                                "A file of an ML/MM run. The path is files/<name in its out_dir>, "
                                "logs/stdout.log or logs/stderr.log.",
                                list, path_of};
