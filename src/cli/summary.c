#include "cli/summary.h"

#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/results/run_identity.h"

#define SCHEMA_VERSION "3.0"

/* Scripts written for mlmm-toolkit branch on its exit codes and Python exception names. */
static const struct {
    int exit_code;
    const char *classes; /* most specific first */
} kinds[] = {
    [ERROR_USAGE] = {2, "BadParameter UsageError ClickException Exception BaseException"},
    [ERROR_INPUT] = {1, "ValueError Exception BaseException"},
    [ERROR_NOT_FOUND] = {1, "FileNotFoundError OSError Exception BaseException"},
    [ERROR_SYSTEM] = {1, "OSError Exception BaseException"},
    [ERROR_SCF] = {3, "SCFNotConverged RuntimeError Exception BaseException"},
    [ERROR_SEARCH] = {3, "OptimizationError RuntimeError Exception BaseException"},
    [ERROR_ZERO_STEP] = {2, "ZeroStepLength Exception BaseException"},
    [ERROR_INTERRUPTED] = {130, "KeyboardInterrupt BaseException"},
};

int summary_exit_code(const Error *error) {
    return kinds[error->kind].exit_code;
}

static json_t *describe_failure(const Error *failure, const char *stage) {
    g_auto(GStrv) classes = g_strsplit(kinds[failure->kind].classes, " ", -1);
    g_autofree char *text = error_text(failure);
    return json_pack("{s:s, s:s, s:s, s:o, s:s, s:s}", "status", "error", "error", text,
                     "error_type", classes[0], "error_class_chain", json_text_list(classes),
                     "error_module", "retort", "error_label", stage);
}

static char *command_line(const Job *job) {
    GString *line = g_string_new("mlmm ");
    g_string_append(line, job->settings.command->name);
    for (char *const *word = job->words; *word; word++) {
        bool plain = g_regex_match_simple("^[\\w@%+=:,./-]+\\z", *word, G_REGEX_RAW, 0);
        g_autofree char *quoted = g_shell_quote(*word);
        g_string_append_printf(line, " %s", plain ? *word : quoted);
    }
    return g_string_free(line, FALSE);
}

json_t *summary_compose(const Job *job, const Error *failure) {
    const char *name = job->settings.command->name;
    const char *run_id = g_getenv("MLMM_RUN_ID");
    json_t *summary = json_pack("{s:s, s:s, s:s, s:n}", "schema_version", SCHEMA_VERSION, "command",
                                name, "mlmm_version", RETORT_VERSION, "status");
    g_autofree char *line = command_line(job);
    if (job->settings.command->always_summary)
        json_object_update_new(summary, json_pack("{s:o, s:o}", "command", json_text(line),
                                                  "out_dir", json_text(job->out_dir)));
    if (job->checkpoints)
        json_object_set_new(summary, "resumed", json_boolean(job->resumed));
    json_object_update(summary, job->summary);
    if (job->dry_run)
        json_object_set_new(summary, "status", json_string("dry_run"));
    if (job->hint)
        json_object_set_new(summary, "hint", json_string(job->hint));
    if (failure)
        json_object_update_new(summary, describe_failure(failure, name));
    if (failure && job->failed_status)
        json_object_set_new(summary, "status", json_string(job->failed_status));
    json_object_set_new(summary, "warnings", json_text_array(job->log.warnings));
    json_object_set_new(summary, "elapsed_seconds",
                        json_rounded(system_seconds() - job->started, 3));
    json_t *environment = system_describe();
    json_object_update(environment, json_object_get(summary, "environment")); /* a worker's GPU */
    json_object_set_new(summary, "environment", environment);
    if (run_id && run_id[0])
        json_object_set_new(summary, "run_id", json_text(run_id));
    return summary;
}

/* summary.log: what a person wants first. */
static bool write_text(const Job *job, const Error *failure, const char *path, Error *error) {
    g_autofree char *line = command_line(job);
    g_autofree char *problem = failure ? error_text(failure) : NULL;
    g_autoptr(GString) text = g_string_new("");
    g_string_printf(text, "Command: %s\nStatus: %s\n", line, failure ? "error" : job->status);
    if (failure)
        g_string_append_printf(text, "Error: %s\n", problem);
    if (job->hint)
        g_string_append_printf(text, "Hint: %s\n", job->hint);
    g_string_append(text, job->text->str);
    text_append_list(text, "Warnings", job->log.warnings);
    return file_write(path, text->str, text->len, error);
}

bool summary_write_for_server(const Job *job, const Error *failure, Error *error) {
    const char *path = g_getenv("MLMM_SUMMARY_FILE");
    json_auto_t *summary = path ? summary_compose(job, failure) : NULL;
    return !path || json_write(path, summary, error);
}

bool summary_write(const Job *job, const Error *failure, Error *error) {
    if (!job->out_dir)
        return summary_write_for_server(job, failure, error);
    json_auto_t *summary = summary_compose(job, failure);
    g_autofree char *result_path = g_build_filename(job->out_dir, "result.json", NULL);
    g_autofree char *summary_path = g_build_filename(job->out_dir, "summary.json", NULL);
    g_autofree char *text_path = g_build_filename(job->out_dir, "summary.log", NULL);
    bool always = job->settings.command->always_summary;
    bool twin = settings_bool(&job->settings, "out_json") ||
                g_file_test(always ? result_path : summary_path, G_FILE_TEST_EXISTS) ||
                (failure && !always);
    return (!twin || json_write(result_path, summary, error)) &&
           (!always || write_text(job, failure, text_path, error)) &&
           (!(twin || always) || json_write(summary_path, summary, error));
}

bool summary_check_beside(const Job *job, const char *path, Error *error) {
    g_autofree char *directory = g_path_get_dirname(path);
    return !settings_bool(&job->settings, "out_json") ||
           !directory_holds(directory, RUN_IDENTITY_PATH) ||
           fail(error, ERROR_USAGE, "write the output elsewhere, or leave out --out-json",
                "%s holds a calculation, whose summary that of --out-json would pass for",
                directory);
}

bool summary_write_beside(const Job *job, const char *path, Error *error) {
    g_autofree char *directory = g_path_get_dirname(path);
    Job beside = *job;
    beside.out_dir = directory;
    return job->dry_run || !settings_bool(&job->settings, "out_json") ||
           (directory_create(directory, error) && summary_write(&beside, NULL, error));
}
