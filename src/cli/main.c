#include "cli/main.h"

#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/job_array.h"
#include "cli/results/output_guard.h"
#include "cli/results/run_folder.h"
#include "cli/summary.h"
#include "options/config.h"
#include "options/help.h"

#include <string.h>

enum { EXIT_INCOMPLETE = 4 };

typedef struct {
    const Command *command;
    bool (*run)(Job *job, Error *error);
} Subcommand;

#define LIST_SUBCOMMAND(name) {&command_##name, run_##name},
static const Subcommand subcommands[] = {MLMM_COMMANDS(LIST_SUBCOMMAND)};

static void print_overview(void) {
    puts("Usage: mlmm [SUBCOMMAND] [OPTIONS]\n\nML/MM (ONIOM) calculations on enzymes and "
         "molecules.\n\nSubcommands:");
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++)
        printf("  %-16s%s\n", subcommands[i].command->name, subcommands[i].command->summary);
    puts("\nRun `mlmm SUBCOMMAND --help` for its options, or `mlmm --version`.");
}

static void print_settings(const Settings *settings) {
    puts("Settings:");
    for (OptionWalk walk = {.command = settings->command}; option_next(&walk);) {
        const json_t *value = json_object_get(settings->values, walk.row->key);
        if (!value)
            continue;
        g_autofree char *name = option_name(walk.row, false);
        g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
        printf("  %s: %s%s\n", name, text ? text : json_string_value(value),
               settings_given(settings, walk.row->key) ? "" : " (default)");
    }
}

static bool read_settings(Job *job, char *const *words, Error *error) {
    Settings *settings = &job->settings;
    bool is_stage = settings->command->is_stage;
    if (!settings_parse(settings, words, error))
        return false;
    const char *config =
        option_by_key(settings->command, "config") ? settings_text(settings, "config") : NULL;
    if ((config && !settings_read_config(settings, config, error)) ||
        !settings_finish(settings, error))
        return false;
    job->log.verbosity = settings_text(settings, "verbose")[0] - '0';
    for (size_t i = 0; i < json_array_size(settings->warnings); i++)
        log_warning(&job->log, "%s", json_string_value(json_array_get(settings->warnings, i)));
    if (is_stage && settings_bool(settings, "show_config"))
        print_settings(settings);
    return true;
}

static int report(const Error *error) {
    g_autofree char *text = error_text(error);
    fprintf(stderr, "Error: %s\n", text);
    return summary_exit_code(error);
}

/* A silent dry run, on a copy of the job. */
static bool check_inputs(const Job *job, Error *error) {
    g_autoptr(GString) text = g_string_new("");
    json_auto_t *summary = json_object();
    g_autoptr(GPtrArray) warnings = strings_new();
    Job trial = *job;
    trial.log = (Log){.warnings = warnings};
    trial.summary = summary;
    trial.text = text;
    trial.dry_run = true;
    const Subcommand *subcommand = subcommands;
    while (subcommand->command != job->settings.command)
        subcommand++;
    return subcommand->run(&trial, error);
}

/* Returns whether the job may write there. A mistyped command leaves no directory behind, unless it
 * named one. */
static bool claim_directory(Job *job, bool understood, Error *error) {
    const Settings *settings = &job->settings;
    if (!settings->command->is_stage || !(understood || settings_given(settings, "out_dir")))
        return true;
    job->out_dir = path_absolute(settings_text(settings, "out_dir"));
    if (understood && !job_array_read(job, error))
        return false;
    if (job->dry_run)
        return true;
    return understood ? run_folder_claim(job, check_inputs, error)
                      : run_folder_claim_for_error(job);
}

/* Under a server, standard output is only a log, and a full disk there spoils no result. */
static bool check_output(Job *job, Error *error) {
    if (!g_getenv("MLMM_SUMMARY_FILE"))
        return system_check_output(error);
    if (!system_check_output(error))
        log_warning(&job->log, "the run's log is incomplete: %s", error->message);
    return true;
}

/* A failure never replaces the summary of a finished run, be it of this very calculation. */
static bool conclude(Job *job, bool claimed, const Error *failure, Error *error) {
    if (job->out_dir && (!claimed || (failure && run_folder_is_finished(job->out_dir))))
        return summary_write_for_server(job, failure, error);
    return summary_write(job, failure, error);
}

/* Like a failure's, its last line ends in the remedy, which is where a tool looks for it. */
static int report_shortfall(const Job *job) {
    if (!job->hint)
        return 0;
    fprintf(stderr, "Incomplete: the result is not to be relied on; recover: %s\n", job->hint);
    return EXIT_INCOMPLETE;
}

static int run_job(const Subcommand *subcommand, char *const *words) {
    Job job = {.log.warnings = strings_new(),
               .started = system_seconds(),
               .text = g_string_new(""),
               .words = words,
               .summary = json_object()};
    Error error = {0};
    settings_init(&job.settings, subcommand->command);
    bool understood = read_settings(&job, words, &error);
    job.dry_run = settings_bool(&job.settings, "dry_run");
    bool claimed = claim_directory(&job, understood, &error);
    OutputGuard *guard = output_guard_start(&job);
    bool ok =
        understood && claimed && job_array_gather(&job, &error) && subcommand->run(&job, &error);
    if (ok && !job.dry_run)
        job_array_conclude(&job);
    if (ok && job.dry_run)
        log_line(&job.log, LOG_MILESTONE,
                 "Dry run: the inputs are sound; nothing was computed or written.");
    Error late = {0};
    bool printed = check_output(&job, &late);
    int code = ok ? (printed ? report_shortfall(&job) : report(&late)) : report(&error);
    if (!job.dry_run && !conclude(&job, claimed, ok ? NULL : &error, &late) && ok)
        code = report(&late);
    output_guard_stop(guard);
    settings_clear(&job.settings);
    g_ptr_array_unref(job.log.warnings);
    g_string_free(job.text, TRUE);
    json_decref(job.summary);
    g_free(job.out_dir);
    g_free(job.checkpoints);
    return code;
}

int mlmm_main(char *const *words) {
    const char *name = words[0] ? words[0] : "-";
    if (words_contain("--help --help-advanced", name) || strcmp(name, "-h") == 0) {
        print_overview();
        return system_exit_code(0);
    }
    if (words_contain("--version", name)) {
        puts("mlmm (Retort) " RETORT_VERSION);
        return system_exit_code(0);
    }
    char *const *rest = name[0] == '-' ? words : words + 1;
    name = name[0] == '-' ? "all" : name;
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++)
        if (strcmp(subcommands[i].command->name, name) == 0)
            return help_if_asked("mlmm", subcommands[i].command, rest)
                       ? system_exit_code(0)
                       : run_job(&subcommands[i], rest);
    Error error;
    error_set(&error, ERROR_USAGE, "run `mlmm --help` for those that it has",
              "Retort has no subcommand '%.80s'", name);
    return report(&error);
}
