#include "cli/run_folder.h"

#include "base/file.h"
#include "base/text.h"
#include "options/recorded.h"

#include <glib/gstdio.h>

enum { RECORD_VERSION = 1 };
#define RECORD_NAME "run.json"
#define AFRESH "leave out --resume to start afresh, or choose another --out-dir"
/* The options that cannot change a result. */
#define FREE_TO_CHANGE                                                                             \
    "resume verbose dry_run out_dir out_json show_config print_every mm_threads workers "          \
    "dump_hess share merge"

/* A file stands for its content, wherever it lies now. */
static json_t *identify_value(const json_t *value, bool may_be_file) {
    if (json_is_array(value)) {
        json_t *list = json_array();
        for (size_t i = 0; i < json_array_size(value); i++)
            json_array_append_new(list, identify_value(json_array_get(value, i), may_be_file));
        return list;
    }
    const char *text = json_string_value(value);
    if (!text)
        return json_deep_copy(value);
    g_autoptr(GMappedFile) file = may_be_file && g_file_test(text, G_FILE_TEST_IS_REGULAR)
                                      ? g_mapped_file_new(text, FALSE, NULL)
                                      : NULL;
    if (!file)
        return json_text(text);
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    return json_pack("{s:s}", "sha256", sum);
}

/* Only what was given, so that a later release may add options. */
static json_t *identify(const Settings *settings) {
    json_t *options = json_object();
    for (OptionWalk walk = {.command = settings->command}; option_next(&walk);) {
        const Option *row = walk.row;
        if (!settings_given(settings, row->key) || words_contain(FREE_TO_CHANGE, row->key))
            continue;
        g_autofree char *name = option_name(row, false);
        json_object_set_new(
            options, name,
            identify_value(json_object_get(settings->values, row->key),
                           row->type != OPTION_CHOICE && row->type != OPTION_ATOMS));
    }
    return json_pack("{s:s, s:i, s:s, s:o}", "format", "retort-run-folder", "version",
                     RECORD_VERSION, "command", settings->command->name, "options", options);
}

/* The first key of `a` that `b` lacks or has with another value. */
static const char *first_difference(json_t *a, const json_t *b) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (a, key, value) {
        if (!json_equal(value, json_object_get(b, key)))
            return key;
    }
    return NULL;
}

static bool check_same_run(const char *path, const Command *command, json_t *now, Error *error) {
    json_auto_t *before = json_load_file(path, 0, NULL);
    recorded_options_upgrade(before, command, now);
    json_t *options[] = {json_object_get(now, "options"), json_object_get(before, "options")};
    const char *key = first_difference(now, before);
    if (!key)
        return true;
    if (!g_str_equal(key, "options"))
        return fail(error, ERROR_USAGE, AFRESH,
                    "cannot resume: %s is damaged, or is that of another command or release", path);
    const char *name = first_difference(options[0], options[1]);
    return fail(error, ERROR_USAGE, AFRESH,
                "cannot resume: %s, or a file that it names, differs from the run that %s records",
                name ? name : first_difference(options[1], options[0]), path);
}

/* Checkpoints end in a dash and a SHA-1; anything else there is not ours to delete. */
static bool forget(const char *directory, Error *error) {
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        if (g_regex_match_simple("-[0-9a-f]{40}$", name, G_REGEX_RAW, 0) && g_remove(path) != 0)
            return fail_errno(error, "remove", path);
    }
    return true;
}

bool run_folder_claim(Job *job, Error *error) {
    if (!directory_create(job->out_dir, error) || !directory_lock(job->out_dir, error))
        return false;
    job->checkpoints = g_build_filename(job->out_dir, "checkpoint", NULL);
    g_autofree char *path = g_build_filename(job->checkpoints, RECORD_NAME, NULL);
    json_auto_t *identity = identify(&job->settings);
    job->resumed = settings_bool(&job->settings, "resume") && g_file_test(path, G_FILE_TEST_EXISTS);
    if (job->resumed) {
        log_line(&job->log, LOG_MILESTONE, "Resuming from %s", job->checkpoints);
        return check_same_run(path, job->settings.command, identity, error);
    }
    /* Room is looked for before an earlier run's checkpoints and results make way. */
    return directory_check_room(job->out_dir, error) && directory_create(job->checkpoints, error) &&
           forget(job->checkpoints, error) && json_write(path, identity, error);
}
