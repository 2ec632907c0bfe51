#include "cli/main.h"

#include "base/call_context.h"
#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/job_array.h"
#include "cli/job_setup.h"
#include "cli/results/output_guard.h"
#include "cli/results/run_folder.h"
#include "cli/summary.h"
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
    if (call_context()->print)
        return true;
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

static bool perform(const Subcommand *subcommand, Job *job, Error *error) {
    if (!job_array_gather(job, error) || !subcommand->run(job, error))
        return false;
    if (job->dry_run)
        log_line(&job->log, LOG_MILESTONE,
                 "Dry run: the inputs are sound; nothing was computed or written.");
    else
        job_array_conclude(job);
    return true;
}

static int exit_code_of(const Job *job, bool ok, Error *error) {
    if (!ok)
        return summary_exit_code(error);
    if (!job->hint)
        return 0;
    error_set(error, ERROR_SEARCH, job->hint, "the result is not to be relied on");
    return EXIT_INCOMPLETE;
}

static int run_job(const Subcommand *subcommand, char *const *words, json_t **summary,
                   Error *error) {
    Job job;
    job_init(&job, subcommand->command, words);
    bool understood = job_read_settings(&job, error);
    job.dry_run = settings_bool(&job.settings, "dry_run");
    bool claimed = claim_directory(&job, understood, error);
    OutputGuard *guard = output_guard_start(&job);
    bool ran = understood && claimed && perform(subcommand, &job, error);
    Error late = {0};
    bool delivered = check_output(&job, &late);
    delivered &= job.dry_run || conclude(&job, claimed, ran ? NULL : error, &late);
    output_guard_stop(guard);
    if (ran && !delivered)
        *error = late;
    if (summary)
        *summary = summary_compose(&job, ran && delivered ? NULL : error);
    int code = exit_code_of(&job, ran && delivered, error);
    job_clear(&job);
    return code;
}

static int after_help(Error *error) {
    return system_check_output(error) ? 0 : summary_exit_code(error);
}

int mlmm_main(char *const *words, json_t **summary, Error *error) {
    const char *name = words[0] ? words[0] : "-";
    if (words_contain("--help --help-advanced", name) || strcmp(name, "-h") == 0) {
        print_overview();
        return after_help(error);
    }
    if (words_contain("--version", name)) {
        puts("mlmm (Retort) " RETORT_VERSION);
        return after_help(error);
    }
    char *const *rest = name[0] == '-' ? words : words + 1;
    name = name[0] == '-' ? "all" : name;
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++)
        if (strcmp(subcommands[i].command->name, name) == 0)
            return help_if_asked("mlmm", subcommands[i].command, rest)
                       ? after_help(error)
                       : run_job(&subcommands[i], rest, summary, error);
    error_set(error, ERROR_USAGE, "run `mlmm --help` for those that it has",
              "Retort has no subcommand '%.80s'", name);
    return summary_exit_code(error);
}
