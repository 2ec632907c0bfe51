#include "cli/job_setup.h"

#include "base/call_context.h"
#include "base/system.h"
#include "base/text.h"
#include "options/config.h"

void job_init(Job *job, const Command *command, char *const *words) {
    *job = (Job){.log.warnings = strings_new(),
                 .started = system_seconds(),
                 .text = g_string_new(""),
                 .words = words,
                 .summary = json_object()};
    settings_init(&job->settings, command);
}

static void print_settings(const Settings *settings) {
    g_autoptr(GString) lines = g_string_new("Settings:");
    for (OptionWalk walk = {.command = settings->command}; option_next(&walk);) {
        const json_t *value = json_object_get(settings->values, walk.row->key);
        if (!value)
            continue;
        g_autofree char *name = option_name(walk.row, false);
        g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
        g_string_append_printf(lines, "\n  %s: %s%s", name, text ? text : json_string_value(value),
                               settings_given(settings, walk.row->key) ? "" : " (default)");
    }
    call_print(lines->str);
}

bool job_read_settings(Job *job, Error *error) {
    Settings *settings = &job->settings;
    if (!settings_parse(settings, job->words, error))
        return false;
    const char *config =
        option_by_key(settings->command, "config") ? settings_text(settings, "config") : NULL;
    if ((config && !settings_read_config(settings, config, error)) ||
        !settings_finish(settings, error))
        return false;
    job->log.verbosity = settings_text(settings, "verbose")[0] - '0';
    for (size_t i = 0; i < json_array_size(settings->warnings); i++)
        log_warning(&job->log, "%s", json_string_value(json_array_get(settings->warnings, i)));
    if (settings->command->is_stage && settings_bool(settings, "show_config"))
        print_settings(settings);
    return true;
}

void job_clear(Job *job) {
    settings_clear(&job->settings);
    g_ptr_array_unref(job->log.warnings);
    g_string_free(job->text, TRUE);
    json_decref(job->summary);
    g_free(job->out_dir);
    g_free(job->checkpoints);
}
