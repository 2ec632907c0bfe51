#include "server/runs/storage.h"

#include "base/file.h"
#include "base/manifest.h"

#include <string.h>
#include <sys/stat.h>

#define RESULTS "results"
#define PREFIX "mlmm_mcp_"

char *storage_make_out_dir(const char *command, Error *error) {
    g_autofree char *name = g_strdelimit(g_strdup_printf(PREFIX "%s_XXXXXX", command), "-", '_');
    g_autofree char *parent = path_state_directory(RESULTS, error);
    if (!parent)
        return NULL;
    g_autofree char *path = g_build_filename(parent, name, NULL);
    if (g_mkdtemp(path))
        return g_steal_pointer(&path);
    error_set_errno(error, "create", path);
    return NULL;
}

gint64 storage_bytes_of(const RunRecord *record) {
    const char *out_dir = record_text(record, "out_dir");
    g_autofree char *directory = out_dir ? manifest_find_run(out_dir, record->id) : NULL;
    g_autoptr(GPtrArray) files = directory ? manifest_read(directory, MANIFEST_FILE) : NULL;
    gint64 bytes = path_disk_bytes(record->directory);
    for (guint i = 0; files && i < files->len; i++) {
        g_autofree char *path = g_build_filename(directory, files->pdata[i], NULL);
        bytes += path_disk_bytes(path);
    }
    return bytes;
}

gint64 storage_bytes_in_state(void) {
    Error error;
    g_autofree char *runs = path_state_directory("runs", &error);
    g_autofree char *results = path_state_directory(RESULTS, &error);
    return (runs ? path_disk_bytes(runs) : 0) + (results ? path_disk_bytes(results) : 0);
}

/* Times are in seconds since 1970. */
static bool changed_since(const char *path, double time) {
    struct stat info;
    if (lstat(path, &info) != 0 ||
        (double)info.st_mtim.tv_sec + 1e-9 * (double)info.st_mtim.tv_nsec > time)
        return true;
    g_autoptr(GPtrArray) names = S_ISDIR(info.st_mode) ? directory_list(path) : NULL;
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *entry = g_build_filename(path, names->pdata[i], NULL);
        if (changed_since(entry, time))
            return true;
    }
    return false;
}

static bool remove_counting(const char *path, Cleared *cleared, Error *error) {
    cleared->bytes += path_disk_bytes(path);
    return directory_remove(path) || fail_errno(error, "delete", path);
}

/* `commands` receives those of the runs that stay, which name their inputs and their out_dir. */
static bool clear_records(double before, GString *commands, Cleared *cleared, Error *error) {
    g_autoptr(GPtrArray) ids = record_ids(error);
    for (guint i = 0; ids && i < ids->len; i++) {
        Error unreadable; /* a later release's, perhaps, and so it stays */
        g_autoptr(RunRecord) record = record_load(ids->pdata[i], &unreadable);
        if (!record)
            continue;
        if (!record_is_over(record) || changed_since(record->directory, before)) {
            g_autoptr(GString) words = json_to_line(json_object_get(record->fields, "argv"));
            g_string_append(commands, words->str);
            continue;
        }
        cleared->n_runs++;
        if (!remove_counting(record->directory, cleared, error))
            return false;
    }
    return ids != NULL;
}

bool storage_clear(double days, Cleared *cleared, Error *error) {
    double before = 1e-6 * (double)g_get_real_time() - days * 24 * 3600;
    g_autoptr(GString) commands = g_string_new("");
    g_autofree char *results = path_state_directory(RESULTS, error);
    if (!results || !clear_records(before, commands, cleared, error))
        return false;
    g_autoptr(GPtrArray) names = directory_list(results);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(results, name, NULL);
        bool stays = !g_str_has_prefix(name, PREFIX) || strstr(commands->str, name) ||
                     directory_is_locked(path) || changed_since(path, before);
        if (!stays && !remove_counting(path, cleared, error))
            return false;
    }
    return true;
}
