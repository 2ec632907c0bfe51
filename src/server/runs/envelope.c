#include "server/runs/envelope.h"

#include "base/file.h"
#include "base/manifest.h"
#include "base/text.h"
#include "server/mcp/server.h"
#include "server/runs/advice.h"
#include "server/runs/digest.h"
#include "server/runs/progress.h"
#include "server/runs/tool_words.h"

#include <string.h>

#define SCHEMA_VERSION "1.1"
#define WARNING_MARK "Warning: "
#define HINT_MARK "; recover:"

enum {
    TAIL_LINES = 60,
    LOG_BYTES_READ = 1 << 20,
    SHORTEST_TAIL = 400,
    LONGEST_HINT = 600,
    INTERIM_TAIL = 600, /* bytes; an agent may ask many times */
};

typedef struct {
    const char *status;
    const char *hint;
    json_t *summary;
    char *path;
} FoundSummary;

static GString *read_log(const RunRecord *record, const char *name) {
    g_autofree char *path = record_path(record, name);
    return file_read_tail(path, LOG_BYTES_READ);
}

/* The last lines that fit, after `note`, which may be empty. A line of three dots marks a cut. */
static json_t *tail_of(const GString *log, const char *note, size_t max_bytes) {
    size_t end = log->len;
    while (end > 0 && g_ascii_isspace(log->str[end - 1]))
        end--;
    size_t start = end;
    for (int n_lines = 0; start > 0 && end - start < max_bytes; start--)
        if (log->str[start - 1] == '\n' && ++n_lines == TAIL_LINES)
            break;
    const char *newline = memchr(log->str + start, '\n', end - start);
    if (start > 0 && log->str[start - 1] != '\n' && newline)
        start = (size_t)(newline + 1 - log->str);
    g_autoptr(GString) tail = g_string_new(note);
    g_string_append(tail, note[0] && end ? "\n" : "");
    g_string_append(tail, start ? "...\n" : "");
    g_string_append_len(tail, log->str + start, (gssize)(end - start));
    return json_text_sized(tail->str, tail->len);
}

static json_t *hint_in(const GString *log) {
    const char *mark = g_strrstr(log->str, HINT_MARK);
    if (!mark)
        return NULL;
    mark += strlen(HINT_MARK);
    Span hint = span_trim((Span){mark, MIN(strcspn(mark, "\n"), LONGEST_HINT)});
    return json_text_sized(hint.data, hint.length);
}

static bool has_twin(const char *out_dir, const GString *summary) {
    g_autofree char *path = g_build_filename(out_dir, "result.json", NULL);
    Error error;
    g_autoptr(GString) result = file_read(path, &error);
    return result && g_string_equal(result, summary);
}

/* An out_dir may hold an earlier run's results, which must never pass for this one's. */
static FoundSummary find_summary(const RunRecord *record) {
    const char *out_dir = json_get_string(record->fields, "out_dir");
    if (record_has_file(record, "summary.json"))
        out_dir = NULL;
    char *path = g_build_filename(out_dir ? out_dir : record->directory, "summary.json", NULL);
    Error error;
    g_autoptr(GString) text = file_read(path, &error);
    if (!text && error.kind == ERROR_NOT_FOUND)
        return (FoundSummary){"summary_missing", "the run wrote no summary.json; see stdout_tail",
                              NULL, path};
    json_auto_t *summary = text ? json_loadb(text->str, text->len, JSON_DECODE_ANY, NULL) : NULL;
    if (!summary)
        return (FoundSummary){
            "summary_parse_error",
            "summary.json is unreadable or not JSON; run again with a new out_dir", NULL, path};
    if (g_strcmp0(json_get_string(summary, "run_id"), record->id) != 0)
        return (FoundSummary){"summary_run_mismatch",
                              "summary.json is not from this run; give each run its own out_dir",
                              NULL, path};
    if (out_dir && !record_flag(record, "summary_alone") && !has_twin(out_dir, text))
        return (FoundSummary){
            "summary_run_mismatch",
            "result.json is missing or unlike summary.json; give each run its own out_dir", NULL,
            path};
    return (FoundSummary){"ok", NULL, json_incref(summary), path};
}

/* The summary may put the name of a stage before it. */
static bool is_listed_warning(const char *line, const json_t *warnings) {
    for (size_t i = 0; g_str_has_prefix(line, WARNING_MARK) && i < json_array_size(warnings); i++) {
        const char *listed = json_string_value(json_array_get(warnings, i));
        if (listed && g_str_has_suffix(listed, line + strlen(WARNING_MARK)))
            return true;
    }
    return false;
}

/* A result's summary has all that the logs would repeat; they stay whole in the run's files. */
static void remove_repeated_output(const RunRecord *record, const json_t *summary, GString *out,
                                   GString *err) {
    const Command *command = command_of_tool(record_text(record, "tool"));
    g_auto(GStrv) lines = g_strsplit(err->str, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *whole = g_strconcat(*line, "\n", NULL);
        if (is_listed_warning(*line, json_object_get(summary, "warnings")))
            g_string_replace(err, whole, "", 1);
    }
    if (out->len && json_object_get(summary, "status") && !json_object_get(summary, "error") &&
        command && (command->is_stage || command->tool_omits_output))
        g_string_assign(out, "...");
}

/* The fields in their order, with what every state shares. */
static json_t *outline(const RunRecord *record, const char *status, int exit_code) {
    return json_pack("{s:n, s:n, s:s, s:s, s:o, s:s?, s:{}, s:n, s:n, s:n, s:O, s:s, s:O*}",
                     "verdict", "next_step", "schema_version", SCHEMA_VERSION, "status", status,
                     "exit_code", exit_code == EXIT_UNKNOWN ? json_null() : json_integer(exit_code),
                     "out_dir", record_text(record, "out_dir"), "summary", "stderr_tail",
                     "stdout_tail", "hint", "argv", json_object_get(record->fields, "argv"),
                     "run_id", record->id, "slurm", json_object_get(record->fields, "slurm"));
}

static json_t *hint_to_resume(const RunRecord *record, const char *cause) {
    g_autoptr(GString) hint = g_string_new(cause);
    g_string_append_printf(hint, "%sto %s, call %s with the same arguments", cause[0] ? "; " : "",
                           record_flag(record, "resumable") ? "resume it" : "run it again",
                           record_text(record, "tool"));
    if (record_flag(record, "resumable"))
        g_string_append(hint, " and this out_dir");
    return json_text(hint->str);
}

static json_t *choose_hint(const RunRecord *record, RunState state, const RunEnding *ending,
                           const GString *err, const char *about_summary) {
    if (state == RUN_CANCELLED)
        return hint_to_resume(record, "the run was cancelled");
    json_t *hint = ending->cut_short ? NULL : hint_in(err);
    Error error;
    /* Neither the run nor its supervisor could have written this down. */
    if (!hint && ending->exit_code != 0 && !directory_check_room(record->directory, &error)) {
        g_autofree char *cause = g_strconcat(error.message, "; ", error.hint, NULL);
        return hint_to_resume(record, cause);
    }
    if (ending->cut_short)
        return hint_to_resume(record, ending->hint);
    return hint ? hint : json_text(ending->hint[0] ? ending->hint : about_summary);
}

json_t *envelope_build(const RunRecord *record, RunState state, const RunEnding *ending) {
    g_autoptr(GString) out = read_log(record, "stdout.log");
    g_autoptr(GString) err = read_log(record, "stderr.log");
    FoundSummary found = find_summary(record);
    if (ending->exit_code != 0 || !record_text(record, "out_dir")) {
        found.status = ending->exit_code ? "failed" : "ok";
        found.hint = NULL;
    }
    json_t *envelope = outline(record, state == RUN_ENDED ? found.status : run_state_name(state),
                               ending->exit_code);
    if (found.summary) {
        digest_summary(found.summary, found.path);
        remove_repeated_output(record, found.summary, out, err);
        json_object_set_new(envelope, "summary", found.summary);
    }
    json_object_set_new(envelope, "hint", choose_hint(record, state, ending, err, found.hint));
    advice_add(record_text(record, "tool"), envelope);
    for (size_t budget = MCP_REPLY_MAX_BYTES; budget >= SHORTEST_TAIL; budget = budget * 3 / 4) {
        json_object_set_new(envelope, "stderr_tail", tail_of(err, ending->note, budget));
        json_object_set_new(envelope, "stdout_tail", tail_of(out, "", budget));
        if (json_line_length(envelope) <= MCP_REPLY_MAX_BYTES)
            break;
    }
    digest_fit(envelope, MCP_REPLY_MAX_BYTES, found.path);
    g_free(found.path);
    return envelope;
}

static json_t *interim(const RunRecord *record) {
    g_autoptr(GString) out = read_log(record, "stdout.log");
    g_autoptr(GString) err = read_log(record, "stderr.log");
    g_autofree char *progress = progress_of(record);
    json_t *envelope = outline(record, "running", EXIT_UNKNOWN);
    json_object_update_new(
        envelope,
        json_pack("{s:s, s:s, s:o, s:o, s:s, s:s, s:s}", "verdict", "There is no result yet.",
                  "next_step",
                  "Call get_run with this run_id and wait_seconds; do not start the run again.",
                  "stderr_tail", tail_of(err, "", INTERIM_TAIL), "stdout_tail",
                  tail_of(out, "", INTERIM_TAIL), "hint",
                  "the run goes on: call get_run with its run_id and wait_seconds for the result",
                  "state", run_state_name(record->state), "progress", progress));
    return envelope;
}

static json_t *with_new_place(const RunRecord *record, json_t *envelope) {
    const char *out_dir = record_text(record, "out_dir");
    g_autofree char *place = out_dir ? manifest_find_run(out_dir, record->id) : NULL;
    if (place && !g_str_equal(place, out_dir))
        json_object_set_new(envelope, "moved_to", json_text(place));
    return envelope;
}

json_t *envelope_of(const RunRecord *record) {
    json_t *kept = json_object_get(record->fields, "envelope");
    if (kept)
        return with_new_place(record, json_copy(kept));
    if (!record_is_over(record))
        return interim(record);
    g_autoptr(GString) log = read_log(record, "supervisor.log");
    RunEnding ending = ending_cut_short(
        EXIT_UNKNOWN, "the run died", "DIED: %s",
        log->len ? g_strchomp(log->str) : "its processes were killed, or the machine went down");
    return envelope_build(record, RUN_DIED, &ending);
}

/* It stands in every tool's definition, so it is terse; docs/server.md explains it. */
json_t *envelope_schema(void) {
    g_autofree char *text = g_strdup(
        "{'type': 'object', 'properties': {'verdict': {'type': 'string'},"
        "'next_step': {'type': 'string'}, 'schema_version': {'enum': ['" SCHEMA_VERSION
        "'], 'type': 'string'},"
        "'status': {'type': 'string', 'enum': ['ok', 'failed', 'running', 'cancelled', 'died',"
        "'summary_missing', 'summary_parse_error', 'summary_run_mismatch']},"
        "'exit_code': {'type': ['integer', 'null']}, 'out_dir': {'type': ['string', 'null']},"
        "'summary': {'type': 'object'}, 'stderr_tail': {'type': 'string'},"
        "'stdout_tail': {'type': 'string'}, 'hint': {'type': ['string', 'null']},"
        "'argv': {'type': 'array', 'items': {'type': 'string'}}, 'run_id': {'type': 'string'}},"
        "'required': ['status', 'summary', 'run_id']}");
    return json_loads(g_strdelimit(text, "'", '"'), 0, NULL);
}
