#include "cli/job_array.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/results/earlier_runs.h"
#include "options/recorded.h"

#include <string.h>

static bool is_shareable(const Job *job) {
    return option_by_key(job->settings.command, "share") != NULL;
}

bool job_array_read(Job *job, Error *error) {
    const char *text = is_shareable(job) ? settings_text(&job->settings, "share") : NULL;
    if (!text)
        return true;
    size_t cut = strcspn(text, "/");
    ArrayTask share = {0};
    if (!text[cut] || !span_to_int((Span){text, cut}, &share.task) ||
        !span_to_int(span_of(text + cut + 1), &share.n_tasks) || share.task < 1 ||
        share.task > share.n_tasks)
        return fail(error, ERROR_USAGE, "write K/N, with K from 1 to N",
                    "--share: '%.80s' is not a valid value", text);
    if (settings_bool(&job->settings, "merge"))
        return fail(error, ERROR_USAGE, "merge in a run of its own, when the tasks are over",
                    "--share and --merge exclude each other");
    g_autofree char *whole = job->out_dir;
    job->out_dir = g_strdup_printf("%s/" ARRAY_PARTS "/%d", whole, share.task);
    job->share = share;
    return true;
}

static json_t *load(const char *directory, const char *name) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    return json_load_file(path, 0, NULL);
}

static void add_tasks(GPtrArray *tasks, const Command *command, const char *directory,
                      const json_t *identity) {
    g_autofree char *parts = g_build_filename(directory, ARRAY_PARTS, NULL);
    g_autoptr(GPtrArray) names = directory_list(parts);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *task = g_build_filename(parts, names->pdata[i], NULL);
        json_auto_t *theirs = load(task, RUN_IDENTITY_PATH);
        recorded_options_upgrade(theirs, command, identity);
        if (json_equal(identity, theirs))
            g_ptr_array_add(tasks, g_steal_pointer(&task));
    }
}

/* The directories of the tasks whose inputs and settings were the job's own. A merge that was
 * mistyped may have moved them aside. */
static GPtrArray *find_tasks(const Job *job) {
    GPtrArray *tasks = g_ptr_array_new_with_free_func(g_free);
    if (!job->checkpoints || !is_shareable(job) || !settings_bool(&job->settings, "merge"))
        return tasks;
    json_auto_t *identity = load(job->out_dir, RUN_IDENTITY_PATH);
    g_autoptr(GPtrArray) earlier = earlier_runs_list(job->out_dir);
    add_tasks(tasks, job->settings.command, job->out_dir, identity);
    for (guint i = 0; i < earlier->len && !tasks->len; i++)
        add_tasks(tasks, job->settings.command, earlier->pdata[i], identity);
    return tasks;
}

static bool copy_checkpoints(const char *task, const char *destination, Error *error) {
    g_autofree char *source = g_build_filename(task, "checkpoint", NULL);
    g_autoptr(GDir) listing = g_dir_open(source, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *from = g_build_filename(source, name, NULL);
        g_autofree char *to = g_build_filename(destination, name, NULL);
        bool is_draft = name[0] == '.';
        if (is_draft || g_file_test(to, G_FILE_TEST_EXISTS))
            continue;
        g_autoptr(GString) bytes = file_read(from, error);
        if (!bytes || !file_write(to, bytes->str, bytes->len, error))
            return false;
    }
    return true;
}

bool job_array_gather(Job *job, Error *error) {
    if (job->dry_run || !is_shareable(job) || !settings_bool(&job->settings, "merge"))
        return true;
    g_autoptr(GPtrArray) tasks = find_tasks(job);
    json_int_t n_gradients = 0;
    for (guint i = 0; i < tasks->len; i++) {
        json_auto_t *summary = load(tasks->pdata[i], "summary.json");
        n_gradients += json_integer_value(json_object_get(summary, "n_gradient_calls"));
        if (!copy_checkpoints(tasks->pdata[i], job->checkpoints, error))
            return false;
    }
    json_object_set_new(
        job->summary, "merged",
        json_pack("{s:i, s:I}", "n_tasks", (int)tasks->len, "n_gradient_calls", n_gradients));
    log_line(&job->log, LOG_MILESTONE, "Merging the work of %u tasks", tasks->len);
    if (!tasks->len)
        log_warning(&job->log,
                    "no task with these inputs and settings left its work in %s/" ARRAY_PARTS
                    ", so all of it is done here",
                    job->out_dir);
    return true;
}

static void pass_on_warnings(Job *job) {
    g_autoptr(GPtrArray) tasks = find_tasks(job);
    for (guint i = 0; i < tasks->len; i++) {
        json_auto_t *summary = load(tasks->pdata[i], "summary.json");
        const json_t *warnings = json_object_get(summary, "warnings");
        for (size_t k = 0; k < json_array_size(warnings); k++) {
            const json_t *warning = json_array_get(warnings, k);
            if (json_is_string(warning))
                log_warning(&job->log, "%s", json_string_value(warning));
        }
    }
}

void job_array_conclude(Job *job) {
    pass_on_warnings(job);
    if (!job->share.n_tasks)
        return;
    json_object_update_new(job->summary, json_pack("{s:s, s:s}", "status", "share_done", "share",
                                                   settings_text(&job->settings, "share")));
    log_line(&job->log, LOG_MILESTONE, "Share %d of %d is done; --merge gives the results",
             job->share.task, job->share.n_tasks);
}
