#include "server/runs/record.h"

#include "base/file.h"
#include "server/runs/lock.h"
#include "server/runs/reserve.h"

#include <sys/stat.h>
#include <unistd.h>

#define FORMAT "retort-run"
#define LIST_HINT "list_runs, or `retort runs`, shows the runs that this user has"
enum { VERSION = 1 };

static const char *const state_names[] = {"queued", "running", "ended", "cancelled", "died"};

const char *run_state_name(RunState state) {
    return state_names[state];
}

static json_t *now(void) {
    g_autoptr(GDateTime) time = g_date_time_new_now_utc();
    g_autofree char *text = g_date_time_format(time, "%FT%T.%fZ");
    return json_string(text);
}

bool record_save(RunRecord *record, RunState state, Error *error) {
    static const char *const stamps[] = {"created_at", "started_at", "ended_at"};
    const char *stamp = stamps[MIN(state, RUN_ENDED)];
    g_autofree char *path = record_path(record, "run.json");
    json_auto_t *time = now();
    record->state = state;
    json_object_set_new(record->fields, "state", json_string(state_names[state]));
    json_object_set(record->fields, "updated_at", time);
    if (!record_text(record, stamp))
        json_object_set(record->fields, stamp, time);
    return (state >= RUN_ENDED ? reserve_write : json_write)(path, record->fields, error);
}

RunRecord *record_create(json_t *plan, int *lock, Error *error) {
    json_auto_t *members = plan;
    g_autofree char *runs = path_state_directory("runs", error);
    if (!runs)
        return NULL;
    g_autofree char *cwd = g_get_current_dir();
    g_autoptr(RunRecord) record = g_new0(RunRecord, 1);
    record->id = g_uuid_string_random();
    record->directory = g_build_filename(runs, record->id, NULL);
    record->fields =
        json_pack("{s:s, s:i, s:s, s:o, s:o}", "format", FORMAT, "version", VERSION, "run_id",
                  record->id, "host", json_text(g_get_host_name()), "cwd", json_text(cwd));
    json_object_update(record->fields, members);
    g_autofree char *lock_path = record_path(record, "lock");
    g_autofree char *path = record_path(record, "run.json");
    if (!directory_create(record->directory, error))
        return NULL;
    *lock = lock_take(lock_path, true, error);
    if (*lock >= 0 && reserve_room(path, error) && record_save(record, RUN_QUEUED, error))
        return g_steal_pointer(&record);
    if (*lock >= 0)
        close(*lock);
    directory_remove(record->directory);
    return NULL;
}

static bool read_state(RunRecord *record) {
    for (RunState state = RUN_QUEUED; state <= RUN_DIED; state++) {
        record->state = state;
        if (g_strcmp0(record_text(record, "state"), state_names[state]) == 0)
            return true;
    }
    return false;
}

static bool check_fields(RunRecord *record, const char *path, Error *error) {
    json_int_t version = json_integer_value(json_object_get(record->fields, "version"));
    bool ours = g_strcmp0(record_text(record, "format"), FORMAT) == 0;
    if (ours && version > VERSION)
        return fail(error, ERROR_INPUT, "ask the newer Retort that wrote it",
                    "%s has version %lld, and this Retort reads version %d", path, version,
                    VERSION);
    return (ours && read_state(record) && record_text(record, "tool") &&
            record_text(record, "created_at") && record_text(record, "updated_at") &&
            json_array_size(json_object_get(record->fields, "argv"))) ||
           fail(error, ERROR_INPUT, "look in its directory for the run's logs",
                "%s is not a whole record of a run", path);
}

RunRecord *record_load_from(const char *directory, Error *error) {
    g_autoptr(RunRecord) record = g_new0(RunRecord, 1);
    record->id = g_path_get_basename(directory);
    record->directory = g_strdup(directory);
    g_autofree char *lock = record_path(record, "lock");
    g_autofree char *path = record_path(record, "run.json");
    /* The lock first: a supervisor writes the end before it lets go. */
    record->supervised = lock_is_held(lock);
    g_autoptr(GString) text = file_read(path, error);
    if (!text && error->kind == ERROR_NOT_FOUND)
        error_set(error, ERROR_NOT_FOUND, LIST_HINT, "there is no run %s", record->id);
    record->fields = text ? json_loadb(text->str, text->len, 0, NULL) : NULL;
    if (!text || !check_fields(record, path, error))
        return NULL;
    if (!record->supervised && !record_is_over(record) && !record_uses_slurm(record))
        record->state = RUN_DIED;
    return g_steal_pointer(&record);
}

RunRecord *record_load(const char *id, Error *error) {
    if (!g_uuid_string_is_valid(id)) {
        error_set(error, ERROR_NOT_FOUND, LIST_HINT, "'%.80s' is not the id of a run", id);
        return NULL;
    }
    g_autofree char *runs = path_state_directory("runs", error);
    g_autofree char *name = g_ascii_strdown(id, -1);
    g_autofree char *directory = runs ? g_build_filename(runs, name, NULL) : NULL;
    return directory ? record_load_from(directory, error) : NULL;
}

void record_free(RunRecord *record) {
    g_free(record->id);
    g_free(record->directory);
    json_decref(record->fields);
    g_free(record);
}

typedef struct {
    gint64 born; /* ns */
    char *id;
} Entry;

static int newest_first(const void *a, const void *b) {
    const Entry *first = a;
    const Entry *second = b;
    return first->born == second->born ? g_strcmp0(first->id, second->id)
                                       : (first->born < second->born) * 2 - 1;
}

GPtrArray *record_ids(Error *error) {
    g_autofree char *runs = path_state_directory("runs", error);
    if (!runs)
        return NULL;
    g_autoptr(GDir) directory = g_dir_open(runs, 0, NULL);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        /* The lock is never written to, so it dates the run without a record being read. */
        g_autofree char *lock = g_build_filename(runs, name, "lock", NULL);
        struct stat info;
        if (stat(lock, &info) != 0)
            continue;
        Entry entry = {info.st_mtim.tv_sec * 1000000000 + info.st_mtim.tv_nsec, g_strdup(name)};
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, newest_first);
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < entries->len; i++)
        g_ptr_array_add(ids, g_array_index(entries, Entry, i).id);
    return ids;
}

const char *record_text(const RunRecord *record, const char *key) {
    return json_get_string(record->fields, key);
}

bool record_flag(const RunRecord *record, const char *key) {
    return json_is_true(json_object_get(record->fields, key));
}

json_t *record_setting(const RunRecord *record, const char *key) {
    return json_object_get(json_object_get(record->fields, "execution"), key);
}

bool record_uses_slurm(const RunRecord *record) {
    return g_strcmp0(json_string_value(record_setting(record, "executor")), "slurm") == 0;
}

bool record_is_over(const RunRecord *record) {
    return record->state >= RUN_ENDED;
}

char *record_path(const RunRecord *record, const char *name) {
    return g_build_filename(record->directory, name, NULL);
}

bool record_has_file(const RunRecord *record, const char *name) {
    g_autofree char *path = record_path(record, name);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool record_delete(const RunRecord *record, Error *error) {
    if (!record_is_over(record))
        return fail(error, ERROR_USAGE, "cancel it first", "the run %s is still %s", record->id,
                    state_names[record->state]);
    return directory_remove(record->directory) || fail_errno(error, "delete", record->directory);
}

bool record_ask_to_cancel(const RunRecord *record, Error *error) {
    g_autofree char *path = record_path(record, "cancel");
    return record_is_over(record) || file_write(path, "", 0, error);
}
