#include "server/tools/runs_command.h"

#include "base/text.h"
#include "options/commands.h"
#include "options/help.h"
#include "options/settings.h"
#include "server/runs/envelope.h"
#include "server/runs/slurm_run.h"
#include "server/runs/storage.h"
#include "server/runs/supervisor.h"
#include "server/runs/watch.h"
#include "server/tools/run_calls.h"

#include <math.h>
#include <string.h>

static void print_json(json_t *value) {
    json_dumpf(value, stdout, JSON_INDENT(2));
    putchar('\n');
}

static void print_row(const json_t *row) {
    g_autoptr(GDateTime) utc =
        g_date_time_new_from_iso8601(json_get_string(row, "created_at"), NULL);
    g_autoptr(GDateTime) local = utc ? g_date_time_to_local(utc) : NULL;
    g_autofree char *time = local ? g_date_time_format(local, "%F %H:%M") : NULL;
    const char *status = json_get_string(row, "status");
    const char *detail =
        json_get_string(row, g_strcmp0(status, "ok") ? "status" : "summary_status");
    const char *progress = json_get_string(row, "progress");
    g_autofree char *size = g_format_size((guint64)json_get_number(row, "disk_bytes"));
    printf("%-8.8s  %-16s  %-22s  %-9s  %9s  %s\n", json_get_string(row, "run_id"),
           time ? time : "", json_get_string(row, "tool"), json_get_string(row, "state"), size,
           progress ? progress : (detail ? detail : ""));
}

static void add_sizes(json_t *list) {
    const json_t *rows = json_object_get(list, "runs");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        Error gone;
        g_autoptr(RunRecord) record = record_load(json_get_string(row, "run_id"), &gone);
        json_object_set_new(row, "disk_bytes", json_integer(record ? storage_bytes_of(record) : 0));
    }
    json_object_set_new(list, "state_disk_bytes", json_integer(storage_bytes_in_state()));
}

static bool print_list(const Settings *settings, Error *error) {
    json_auto_t *list = runs_list(settings, SIZE_MAX, error);
    const json_t *rows = json_object_get(list, "runs");
    if (!list)
        return false;
    add_sizes(list);
    if (settings_bool(settings, "json")) {
        print_json(list);
        return true;
    }
    printf("%-8s  %-16s  %-22s  %-9s  %9s  %s\n", "RUN", "CREATED", "TOOL", "STATE", "DISK",
           "PROGRESS OR STATUS");
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_row(json_array_get(rows, i));
    if (json_is_true(json_object_get(list, "more")))
        puts("... and more; raise --limit to see them");
    g_autofree char *size = g_format_size((guint64)json_get_number(list, "state_disk_bytes"));
    printf("Runs take %s in the state directory; `retort runs clear --older-than DAYS` frees it.\n",
           size);
    return true;
}

static bool clear_old(const Settings *settings, Error *error) {
    Cleared cleared = {0};
    if (!settings_given(settings, "older_than"))
        return fail(error, ERROR_USAGE, "add --older-than DAYS; 0 clears every run that is over",
                    "`retort runs clear` needs an age");
    if (!storage_clear(settings_real(settings, "older_than"), &cleared, error))
        return false;
    g_autofree char *size = g_format_size((guint64)cleared.bytes);
    printf("Cleared %d run%s, which took %s.\n", cleared.n_runs, plural_ending(cleared.n_runs),
           size);
    return true;
}

static RunRecord *find_run(const char *start, Error *error) {
    g_autoptr(GPtrArray) ids = record_ids(error);
    const char *found = NULL;
    for (guint i = 0; ids && i < ids->len; i++) {
        if (!g_str_has_prefix(ids->pdata[i], start))
            continue;
        if (found) {
            error_set(error, ERROR_USAGE, "give more of the id", "several runs begin with %s",
                      start);
            return NULL;
        }
        found = ids->pdata[i];
    }
    return ids ? record_load(found ? found : start, error) : NULL;
}

typedef struct {
    json_t *envelope;
    Error *error;
} WaitResult;

static void print_progress(const char *text, void *unused) {
    (void)unused;
    fprintf(stderr, "%s\n", text);
}

static void keep_outcome(const RunRecord *record, const Error *error, void *context) {
    WaitResult *outcome = context;
    if (record)
        outcome->envelope = envelope_of(record);
    else
        *outcome->error = *error;
}

static json_t *await(const RunRecord *record, const char *action, Error *error) {
    WaitResult outcome = {NULL, error};
    watch_start(uv_default_loop(), record,
                &(WatchOptions){g_str_equal(action, "show") ? 0 : INFINITY, -1,
                                g_str_equal(action, "wait") ? print_progress : NULL, keep_outcome,
                                &outcome});
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    return outcome.envelope;
}

static bool act(const char *action, const char *id, Error *error) {
    g_autoptr(RunRecord) record = find_run(id, error);
    bool cancels = g_str_equal(action, "cancel");
    if (!record || (cancels && !record_ask_to_cancel(record, error)))
        return false;
    if (g_str_equal(action, "forget"))
        return record_delete(record, error);
    json_auto_t *envelope = await(record, action, error);
    const char *status = json_get_string(envelope, "status");
    if (!envelope)
        return false;
    if (cancels)
        printf("%s %s\n", record->id, status);
    else
        print_json(envelope);
    return !g_str_equal(action, "wait") || g_str_equal(status, "ok") ||
           fail(error, ERROR_INPUT, json_get_string(envelope, "hint"), "the run's status is %s",
                status);
}

static bool obey(const Settings *settings, Error *error) {
    const json_t *words = settings_list(settings, "words");
    const char *action = json_string_value(json_array_get(words, 0));
    size_t n_words = json_array_size(words);
    bool lists = !action || (n_words == 1 && g_str_equal(action, "list"));
    bool clears = action && n_words == 1 && g_str_equal(action, "clear");
    if (!clears && settings_given(settings, "older_than"))
        return fail(error, ERROR_USAGE, "write `retort runs clear --older-than DAYS`",
                    "--older-than is only for clearing, which takes no id");
    if (lists)
        return print_list(settings, error);
    if (settings_given(settings, "state") || settings_given(settings, "limit") ||
        settings_given(settings, "cursor"))
        return fail(error, ERROR_USAGE, "leave them out",
                    "--state, --limit and --cursor are only for the list");
    if (clears)
        return clear_old(settings, error);
    static const char *const actions[] = {"show", "wait", "cancel", "forget", NULL};
    if (n_words == 1 || !g_strv_contains(actions, action))
        return fail(error, ERROR_USAGE, "write `retort runs show|wait|cancel|forget ID`",
                    "an action and the id of a run are needed");
    for (size_t i = 1; i < n_words; i++)
        if (!act(action, json_string_value(json_array_get(words, i)), error))
            return false;
    return true;
}

int runs_main(char *const *words) {
    /* These two are started by Retort itself. */
    if (g_strcmp0(words[0], "supervise") == 0 && words[1])
        return supervisor_main(words[1]);
    if (g_strcmp0(words[0], "job") == 0 && words[1])
        return slurm_job_main(words[1], g_strcmp0(words[2], "part") == 0);
    if (help_if_asked("retort", &command_runs, words))
        return 0;
    Settings settings;
    Error error;
    settings_init(&settings, &command_runs);
    bool ok = settings_parse(&settings, words, &error) && obey(&settings, &error);
    settings_clear(&settings);
    return ok ? 0 : error_report(&error);
}
