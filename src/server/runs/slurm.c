#include "server/runs/slurm.h"

#include "base/text.h"

#include <string.h>

#define EVERY_CLUSTER "all"

/* Users set these for their own use of Slurm. Here they would hide the run's jobs, ask before
 * cancelling them, or keep sbatch from returning. */
static bool would_mislead(const char *variable, bool submits) {
    static const char *const for_sbatch[] = {"SBATCH_WAIT", "SBATCH_ARRAY_INX", "SBATCH_ERROR",
                                             NULL};
    if (submits)
        return g_strv_contains(for_sbatch, variable);
    return g_str_has_prefix(variable, "SQUEUE_") || g_str_has_prefix(variable, "SCANCEL_") ||
           g_str_has_prefix(variable, "SACCT_") || g_str_equal(variable, "SLURM_CLUSTERS");
}

/* With the variables that led the first supervisor to Slurm, whichever server started this one. */
static char **environment_for(const RunRecord *record, const char *program) {
    char **envp = g_get_environ();
    g_auto(GStrv) names = g_listenv();
    for (char **variable = names; *variable; variable++)
        if (would_mislead(*variable, g_str_equal(program, "sbatch")))
            envp = g_environ_unsetenv(envp, *variable);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(record->fields, "slurm_variables"), name, value)
        envp = g_environ_setenv(envp, name, json_string_value(value), TRUE);
    return envp;
}

/* Its output; or NULL, with its own words as the error. */
static char *call(const RunRecord *record, GStrvBuilder *words, const char *hint, Error *error) {
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_auto(GStrv) envp = environment_for(record, argv[0]);
    g_autofree char *out = NULL;
    g_autofree char *err = NULL;
    g_autoptr(GError) problem = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, argv, envp, G_SPAWN_SEARCH_PATH_FROM_ENVP, NULL, NULL, &out, &err,
                      &status, &problem))
        error_set(error, ERROR_NOT_FOUND,
                  "run the server on a machine that has Slurm's programs on its PATH", "%s",
                  problem->message);
    else if (!g_spawn_check_wait_status(status, &problem))
        error_set(error, ERROR_SYSTEM, hint, "%s", err[0] ? g_strchomp(err) : problem->message);
    return problem ? NULL : g_steal_pointer(&out);
}

static void G_GNUC_PRINTF(2, 3) add_word(GStrvBuilder *words, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *word = g_strdup_vprintf(format, args);
    va_end(args);
    g_strv_builder_add(words, word);
}

static void add_cluster(GStrvBuilder *words, const RunRecord *record) {
    if (record_text(record, "slurm_cluster"))
        add_word(words, "--clusters=%s", record_text(record, "slurm_cluster"));
}

static void add_resources(GStrvBuilder *words, const RunRecord *record) {
    static const char *const flags[][2] = {
        {"slurm_partition", "partition"}, {"slurm_account", "account"}, {"slurm_time", "time"},
        {"slurm_cpus", "cpus-per-task"},  {"cpus", "cpus-per-task"},    {"slurm_memory", "mem"},
        {"slurm_gpus", "gpus-per-node"}};
    const json_t *options = record_setting(record, "slurm_options");
    /* Of two flags the later wins. */
    for (size_t i = 0; i < json_array_size(options); i++)
        g_strv_builder_add(words, json_string_value(json_array_get(options, i)));
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        const json_t *value = record_setting(record, flags[i][0]);
        if (json_is_integer(value))
            add_word(words, "--%s=%lld", flags[i][1], json_integer_value(value));
        else if (value)
            add_word(words, "--%s=%s", flags[i][1], json_string_value(value));
    }
}

char *slurm_submit(RunRecord *record, int n_tasks, const char *after, Error *error) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *script = record_path(record, "job.sh");
    /* --output takes a pattern, in which a backslash makes the next character plain. */
    g_autoptr(GString) log = g_string_new(record->directory);
    g_string_replace(log, "\\", "\\\\", 0);
    g_string_replace(log, "%", "\\%", 0);
    g_strv_builder_add_many(words, "sbatch", "--nodes=1", "--ntasks=1", "--requeue", "--export=ALL",
                            NULL);
    add_resources(words, record);
    add_cluster(words, record); /* a merge must go where its array went */
    g_strv_builder_add_many(words, "--parsable", "--open-mode=append", NULL);
    add_word(words, "--job-name=retort-%s", record->id);
    add_word(words, "--chdir=%s", record_text(record, "cwd"));
    add_word(words, "--output=%s/slurm.log", log->str);
    if (n_tasks)
        add_word(words, "--array=1-%d", n_tasks);
    if (after)
        add_word(words, "--dependency=afterany:%s", after);
    g_strv_builder_add_many(words, script, n_tasks ? "part" : "whole", NULL);
    g_autofree char *out =
        call(record, words, "Slurm refused the job: change the slurm_ arguments or the config file",
             error);
    if (!out)
        return NULL;
    /* A site's filter may print first. The last line is "<id>" or "<id>;<cluster>". */
    const char *line = text_last_line(out);
    size_t n_digits = strspn(line, "0123456789");
    if (!n_digits)
        error_set(error, ERROR_SYSTEM, "check slurm.options in the config file",
                  "sbatch gave no job id: %.500s", out);
    else if (line[n_digits] == ';' && line[n_digits + 1])
        json_object_set_new(record->fields, "slurm_cluster", json_text(line + n_digits + 1));
    return n_digits ? g_strndup(line, n_digits) : NULL;
}

static void clear_job(void *job) {
    g_strfreev(((SlurmJob *)job)->words);
}

/* In a federation, a job that has started on another cluster leaves a revoked sibling behind. That
 * is passed over. Returns whether there was one. */
static bool read_jobs(const char *text, GArray *jobs) {
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    bool any_revoked = false;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, "|", 4);
        if (g_strv_length(words) < 4) /* such as "CLUSTER: name" */
            continue;
        if (g_str_equal(words[1], "REVOKED")) {
            any_revoked = true;
            continue;
        }
        SlurmJob job = {words[0], words[1], words[3], words[2], words};
        g_array_append_val(jobs, job);
        words = NULL;
    }
    return any_revoked;
}

/* The controller forgets a job minutes after its end; the accounts, if there are any, do not. */
static char *ask_the_accounts(const RunRecord *record) {
    const json_t *known = json_object_get(record->fields, "slurm");
    g_autofree char *ids = g_strjoin(",", json_get_string(known, "job_id"),
                                     json_get_string(known, "array_job_id"), NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    Error error;
    g_strv_builder_add_many(words, "sacct", "--noheader", "--parsable2", "--allocations",
                            "--format=JobID,State,NodeList,Reason", "--jobs", ids, NULL);
    add_word(words, "--name=retort-%s", record->id);
    add_cluster(words, record);
    return call(record, words, NULL, &error);
}

GArray *slurm_jobs(RunRecord *record, Error *error) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "squeue", "--noheader", "--me", "--all", "--array",
                            "--states=all", "--format=%i|%T|%N|%r", NULL);
    add_word(words, "--name=retort-%s", record->id);
    add_cluster(words, record);
    g_autofree char *out = call(record, words, NULL, error);
    if (!out)
        return NULL;
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(SlurmJob));
    g_array_set_clear_func(jobs, clear_job);
    if (read_jobs(out, jobs) &&
        g_strcmp0(record_text(record, "slurm_cluster"), EVERY_CLUSTER) != 0) {
        json_object_set_new(record->fields, "slurm_cluster", json_string(EVERY_CLUSTER));
        return slurm_jobs(record, error);
    }
    g_autofree char *accounts = jobs->len ? NULL : ask_the_accounts(record);
    read_jobs(accounts, jobs);
    return g_steal_pointer(&jobs);
}

bool slurm_job_is_over(const SlurmJob *job) {
    g_autofree char *state = g_strndup(job->state, strcspn(job->state, " ")); /* "CANCELLED by 0" */
    return words_contain(
        "BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED TIMEOUT",
        state);
}

bool slurm_cancel(const RunRecord *record, Error *error) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, "scancel");
    add_word(words, "--user=%s", g_get_user_name());
    add_word(words, "--name=retort-%s", record->id);
    add_cluster(words, record);
    g_autofree char *out = call(record, words, NULL, error);
    return out != NULL;
}
